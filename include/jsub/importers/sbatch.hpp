#pragma once

#include "jsub/util/text.hpp"

namespace jsub::importers {

struct Conversion {
    std::string job_file;
    Strings notes;
};

/// A job file that asks for what the sbatch script does, and runs the same. Throws a usage Error, which starts with
/// `name` and a line, if there can be none. `path` is the script's own in the project, or empty if it lies outside.
Conversion convert_sbatch(std::string_view text, const std::string& name, const std::string& path);

}  // namespace jsub::importers
