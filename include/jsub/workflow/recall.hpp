#pragma once

#include <string>

#include "jsub/workflow/cluster.hpp"
#include "jsub/workflow/job.hpp"
#include "jsub/workflow/project.hpp"

namespace jsub::workflow {

/// The spec as a run keeps it, in its file `source`.
std::string format_source(const jobfile::JobSpec& spec);

/// The project of an earlier job, frozen as that job had it.
Project recall_project(Cluster& cluster, const Job& job);

/// Narrows a recalled project to these tasks of its sweep or array. Each keeps its index.
void narrow_to_tasks(Project& project, const std::vector<Task>& tasks);

/// The project that repeats `job`, or else the cells of its whole sweep that did not complete.
/// A hold, which concerned only the earlier submit, goes.
Project project_to_rerun(Cluster& cluster, const Job& job, bool failed_only);

/// Throws if jsub did not submit the job.
void check_is_ours(const Job& job);

}  // namespace jsub::workflow
