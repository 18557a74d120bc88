#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/ops/setup/init.hpp"

namespace jsub::cli {

/// Each profile's settings, under its name.
std::string format_profiles(const std::vector<config::Profile>& profiles, const std::string& default_name,
                            const Stream& stream);

/// What `init` has found.
std::string format_findings(const ops::Findings& found, const Stream& stream);

}  // namespace jsub::cli
