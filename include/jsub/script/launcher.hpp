#pragma once

#include <string_view>

#include "jsub/script/plan.hpp"

namespace jsub::script {

/// Whether some shell text starts `program`, also as `python -m PROGRAM`.
bool runs_program(std::string_view text, std::string_view program);

/// Whether the options ask for a GPU.
bool requests_gpus(const slurm::Options& options);

/// Sets the plan's launcher, and notes where the entrypoint and the options do not fit it.
void plan_launcher(JobPlan& plan);

}  // namespace jsub::script
