#pragma once

#include "jsub/util/text.hpp"

namespace jsub::importers {

/// One whole command of a shell script, or a comment or an empty line.
struct Statement {
    size_t line = 0;
    Strings typed;
    /// On one line, with no comments. Empty if it is no command.
    std::string code;
};

/// Nothing if a job file would not read some line as the shell does. Lines count on from `first_line`.
std::optional<std::vector<Statement>> split_statements(const std::vector<std::string_view>& lines, size_t first_line);

/// What a job file has keys for.
struct Preamble {
    Strings modules;
    std::string conda_environment;
};

/// Takes out the opening `module load` and `conda activate`, as far as jsub's own would do just the same.
Preamble take_preamble(std::vector<Statement>& statements);

/// Whether the commands do the same as separate items, where the first to fail ends the job.
bool can_be_items(const std::vector<Statement>& statements);

/// Whether the commands depend on being a file, or on its arguments.
bool needs_own_file(const std::vector<Statement>& statements);

}  // namespace jsub::importers
