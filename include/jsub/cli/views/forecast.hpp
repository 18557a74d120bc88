#pragma once

#include "jsub/backend/site.hpp"
#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/plan/capabilities.hpp"

namespace jsub::cli {

/// What `check` says of the job of that name.
std::string format_forecast(const std::string& name, const backend::Forecast& forecast,
                            const plan::Capabilities& capabilities, const Stream& stream);

}  // namespace jsub::cli
