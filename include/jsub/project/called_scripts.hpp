#pragma once

#include <filesystem>
#include <map>

#include "jsub/jobfile/spec.hpp"
#include "jsub/util/text.hpp"

namespace jsub::project {

/// Whether a file with this name, which starts with this text, is a shell script.
bool is_shell_script(const std::filesystem::path& path, std::string_view text);

/// The text of each of the project's shell scripts that the commands run, also by way of another, by its path.
std::map<std::string, std::string> read_called_scripts(const std::filesystem::path& folder, const Strings& commands);

/// The program in those scripts that starts tasks by itself, if any.
std::optional<jobfile::OwnLauncher> find_launcher_in_scripts(const std::filesystem::path& folder,
                                                             const jobfile::JobSpec& spec);

/// Throws a usage Error if arguments that are added to the entrypoint would go to a script that ignores them.
void check_script_takes_arguments(const std::filesystem::path& folder, const jobfile::JobSpec& spec);

}  // namespace jsub::project
