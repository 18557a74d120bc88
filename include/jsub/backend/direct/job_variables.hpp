#pragma once

#include "jsub/plan/plan.hpp"

namespace jsub::backend {

/// The shell variables from which a job's manager starts it. Throws a usage Error for a value that it cannot use.
std::string render_job_variables(const plan::JobPlan& plan);

}  // namespace jsub::backend
