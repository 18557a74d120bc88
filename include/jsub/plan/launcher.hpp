#pragma once

#include <string_view>

#include "jsub/plan/plan.hpp"
#include "jsub/slurm/options.hpp"

namespace jsub::plan {

/// Whether the options ask for a GPU.
bool requests_gpus(const slurm::Options& options);

/// Chooses the launcher that fits the entrypoint and the options, unless the job file names one.
void plan_launcher(JobPlan& plan);

/// Makes the `signal` option reach the user's commands under that launcher.
void plan_signal(JobPlan& plan);

/// How many GPUs each of the job's array tasks needs on one host.
std::int64_t count_gpus(const slurm::Options& options);

}  // namespace jsub::plan
