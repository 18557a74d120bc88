#pragma once

#include <vector>

#include "jsub/workflow/status.hpp"

namespace jsub::workflow {

/// A sweep or array together with the reruns of its cells.
struct WholeSweep {
    /// Oldest first. Each has only the tasks that count for their cell.
    std::vector<Job> jobs;
    /// The cells whose jobs have all been removed.
    std::vector<slurm::TaskIndex> missing;
    /// All its runs that are still there, also those of which no task counts.
    Strings tokens = {};
};

/// Of each cell, the newest attempt that has completed or may yet counts, or else the newest.
WholeSweep choose_attempts(std::vector<Job> jobs);

/// The job's first run and all the reruns of its cells, as far as they are still there. Oldest first.
Status find_attempts(Cluster& cluster, const Job& job);

/// A job that has no reruns and is none, or a single cell, stands alone. Throws if Slurm does not answer.
WholeSweep find_whole_sweep(Cluster& cluster, const Job& job);

}  // namespace jsub::workflow
