#pragma once

#include <string>

#include "jsub/config/profile.hpp"
#include "jsub/plan/plan.hpp"

namespace jsub::plan {

/// The sbatch script. Its one argument is the run's folder, so the same job always gives the same text.
std::string render_script(const JobPlan& plan, const config::Profile& profile);

}  // namespace jsub::plan
