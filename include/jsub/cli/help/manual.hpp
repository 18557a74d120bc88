#pragma once

#include <CLI/CLI.hpp>

#include "jsub/util/files.hpp"

namespace jsub::cli {

/// Writes a man page from the help of this command, and of each under it: `jsub.1`, `jsub-config-set.1`.
void write_manual(const CLI::App& command, const fs::path& folder);

}  // namespace jsub::cli
