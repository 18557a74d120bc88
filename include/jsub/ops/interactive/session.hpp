#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/ops/submit/submit.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

backend::LiveTask live_task_of(const Submitted& job);
backend::LiveTask live_task_of(const job::Job& job);

/// Throws unless the id, or the latest job, is one task that jsub submitted and that has not ended.
backend::LiveTask find_live_task(backend::Cluster& cluster, const job::Ids& ids);

/// The newest live interactive job from that project's folder, or else the newest batch job of one task that runs.
/// With `options`, only an interactive job that has asked for them will do.
std::optional<backend::LiveTask> find_job_to_enter(backend::Cluster& cluster, const fs::path& folder,
                                                   const std::vector<slurm::Option>& options);

/// The folder's project, or an empty one if it has no job file, as one job that is never queued again.
/// Nothing is sent from a home folder.
project::Project load_interactive_project(const fs::path& path);

}  // namespace jsub::ops
