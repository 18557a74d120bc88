#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/job/usage.hpp"

namespace jsub::cli {

/// What `stats` says.
std::string format_usage(const job::JobUsage& usage, const Stream& stream);

}  // namespace jsub::cli
