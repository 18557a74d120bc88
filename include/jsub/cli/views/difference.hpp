#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/ops/jobs/compare.hpp"

namespace jsub::cli {

/// The facts that only one side has, and then the patch.
std::string format_difference(const ops::Difference& difference, const Stream& stream);

}  // namespace jsub::cli
