#pragma once

#include <CLI/CLI.hpp>

#include <string>

namespace jsub::cli {

/// The help of every command, as the Markdown of docs/reference.md.
std::string format_reference(const CLI::App& app);

}  // namespace jsub::cli
