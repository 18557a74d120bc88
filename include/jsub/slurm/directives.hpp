#pragma once

#include "jsub/slurm/options.hpp"

namespace jsub::slurm {

/// Lines count from 1.
struct Directive {
    size_t line = 0;
    Option option;
};

struct Heading {
    std::vector<Directive> directives;
    /// The lines that look like directives, and that sbatch passes over.
    std::vector<size_t> dead_lines;
    /// How many lines come before the first command.
    size_t length = 0;
};

/// Reads a script's `#SBATCH` lines as sbatch does. A fault is a usage Error that starts with `name` and the line.
Heading read_directives(std::string_view script, const std::string& name);

}  // namespace jsub::slurm
