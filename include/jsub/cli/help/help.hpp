#pragma once

#include <CLI/CLI.hpp>

#include <string>
#include <vector>

namespace jsub::cli {

/// "jsub config set"
std::string full_name(const CLI::App& command);

/// Whether the command gives what follows `--` to another program.
inline bool passes_words_on(const std::string& name) {
    return name == "submit" || name == "rerun" || name == "run" || name == "ssh";
}

std::string usage_line(const CLI::App& command);

/// The title of the options that all commands have.
inline const std::string common_options = "Common options";

/// Commands, arguments or options, each with its description.
struct HelpGroup {
    std::string title;
    std::vector<std::pair<std::string, std::string>> lines;
};

std::vector<HelpGroup> help_groups(const CLI::App& command);

/// The text of `--help`. That of jsub itself only names the commands, so as to fit one screen.
std::string format_help(const CLI::App& command);

}  // namespace jsub::cli
