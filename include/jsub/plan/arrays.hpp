#pragma once

#include "jsub/jobfile/spec.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/slurm/ids.hpp"

namespace jsub::plan {

/// The array tasks that hold the cells of a sweep, or those of them that a rerun has chosen.
std::vector<slurm::TaskIndex> list_allocations(const jobfile::JobSpec& spec);

/// Makes a sweep an array, and applies `--pack` and `--max-parallel`.
void plan_array(JobPlan& plan);

/// Checks that the job can be resumed as its file asks.
void plan_resume(JobPlan& plan);

/// How many work folders the job will unpack.
size_t count_work_folders(const JobPlan& plan);

}  // namespace jsub::plan
