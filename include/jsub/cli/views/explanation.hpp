#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/ops/jobs/why.hpp"

namespace jsub::cli {

/// Why the job waits or has failed, in lines for a person. Empty if it does neither.
std::string format_explanation(const ops::Explanation& explanation, const Stream& stream);

}  // namespace jsub::cli
