#pragma once

#include "jsub/project/starters.hpp"
#include "jsub/util/files.hpp"

namespace jsub::importers {

/// A job file that asks for what the sbatch script does, and runs the same. Throws a usage Error, which starts with
/// `name` and a line, if there can be none. `path` is the script's own in the project, or empty if it lies outside.
project::Draft convert_sbatch(std::string_view text, const std::string& name, const std::string& path);

/// The same for a script that lies in a file, for the project in `folder`.
project::Draft convert_sbatch_file(const fs::path& script, const fs::path& folder);

}  // namespace jsub::importers
