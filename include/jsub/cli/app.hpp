#pragma once

#include <string>
#include <vector>

namespace jsub::cli {

/// Runs a command line, with the program's name first, and returns the exit status.
int run(std::vector<std::string> arguments);

}  // namespace jsub::cli
