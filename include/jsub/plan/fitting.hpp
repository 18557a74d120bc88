#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/util/error.hpp"

namespace jsub::plan {

/// "a job cannot ACTION, since lab has no scheduler"
Error unable_to(const std::string& action, const config::Profile& profile, const Capabilities& capabilities,
                const std::string& hint);

/// Drops the options that the backend ignores, and notes which. Throws a usage Error for what it cannot do.
void fit_to_capabilities(JobPlan& plan, const config::Profile& profile, const Capabilities& capabilities);

}  // namespace jsub::plan
