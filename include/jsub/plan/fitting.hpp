#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/plan/plan.hpp"

namespace jsub::plan {

/// Drops the options that the backend ignores, and notes which. Throws a usage Error for what it cannot do.
void fit_to_capabilities(JobPlan& plan, const config::Profile& profile, const Capabilities& capabilities);

}  // namespace jsub::plan
