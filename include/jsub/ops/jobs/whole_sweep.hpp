#pragma once

#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// A sweep or array together with the reruns of its cells.
struct WholeSweep {
    /// Oldest first. Each has only the tasks that count for their cell.
    std::vector<job::Job> jobs;
    /// The cells whose jobs have all been removed.
    std::vector<slurm::TaskIndex> missing;
    /// All its runs that are still there, also those of which no task counts.
    Strings tokens = {};
};

/// Of each cell, the newest attempt that has completed or may yet counts, or else the newest.
WholeSweep choose_attempts(std::vector<job::Job> jobs);

/// The job's first run and all the reruns of its cells, as far as they are still there. Oldest first.
Status find_attempts(backend::Cluster& cluster, const job::Job& job);

/// A job that has no reruns and is none, or a single cell, stands alone. Throws if Slurm does not answer.
WholeSweep find_whole_sweep(backend::Cluster& cluster, const job::Job& job);

}  // namespace jsub::ops
