#pragma once

#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/job/job.hpp"
#include "jsub/project/project.hpp"

namespace jsub::ops {

/// The project of an earlier job, frozen as that job had it.
project::Project load_stored_project(backend::Cluster& cluster, const job::Job& job);

/// Narrows a stored project to these tasks of its sweep or array. Each keeps its index.
void narrow_to_tasks(project::Project& project, const std::vector<job::Task>& tasks);

/// The project that repeats `job`, or else the cells of its whole sweep that did not complete.
/// It is not held, even if the earlier job was.
project::Project project_to_rerun(backend::Cluster& cluster, const job::Job& job, bool failed_only);

}  // namespace jsub::ops
