#pragma once

#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/job/job.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

enum class Action { cancel, hold, release, requeue };

std::string verb_of(Action action);

/// The ids that Slurm knows what is left of the job by.
Strings live_slurm_ids(const job::Job& job);

/// Asks Slurm to act on the jobs, and returns the ids that it acted on.
/// Cancelling a job that has ended does nothing; any other action that does not fit a job's state throws first.
Strings control_jobs(backend::Cluster& cluster, Action action, const std::vector<job::Job>& jobs);

}  // namespace jsub::ops
