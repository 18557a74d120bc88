#pragma once

#include <string_view>

#include "jsub/plan/plan.hpp"
#include "jsub/slurm/options.hpp"

namespace jsub::plan {

/// The program in some shell text that starts tasks by itself, such as srun, mpirun or torchrun. Empty if it has none.
std::string find_own_launcher(std::string_view text);

/// Whether the options ask for a GPU.
bool requests_gpus(const slurm::Options& options);

/// Chooses the launcher that fits the entrypoint and the options, unless the job file names one.
void plan_launcher(JobPlan& plan);

/// Makes the `signal` option reach the user's commands under that launcher.
void plan_signal(JobPlan& plan);

}  // namespace jsub::plan
