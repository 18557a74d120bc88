#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/slurm/options.hpp"

namespace jsub::plan {

/// For a host with no scheduler: drops the options that mean nothing there, and notes which.
/// Throws a usage Error if the job needs several nodes, or a kind of dependency that only Slurm has.
void plan_without_scheduler(JobPlan& plan, const config::Profile& profile);

/// How many GPUs each of the job's array tasks needs on one host.
std::int64_t count_gpus(const slurm::Options& options);

/// The shell variables from which a job's keeper starts it.
std::string render_keeper_plan(const JobPlan& plan);

/// The keeper's own script.
std::string keeper_script();

}  // namespace jsub::plan
