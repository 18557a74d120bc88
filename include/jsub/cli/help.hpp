#pragma once

#include <CLI/App.hpp>

#include <string>

namespace jsub::cli {

/// "jsub config set"
std::string full_name(const CLI::App& command);

/// The text of `--help`.
std::string format_help(const CLI::App& command);

}  // namespace jsub::cli
