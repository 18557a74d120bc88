#pragma once

#include "jsub/job/job.hpp"

namespace jsub::job {

/// Everything that is known of one task, from each source.
struct Evidence {
    /// Whether squeue answered. Only then does a missing `queued` mean anything.
    bool queue_answered = true;
    const Report* queued = nullptr;
    const Report* accounted = nullptr;
    std::optional<TaskRecord> record = {};
    /// The restart counts at which `jsub cancel` and `jsub requeue` last ended an attempt.
    std::optional<int> cancelled_at = {};
    std::optional<int> requeued_at = {};
    /// Slurm's reports are about other cells too.
    bool shares_allocation = false;
    /// The task is a cell that is not in the queue yet. `queued` is then about its sweep's feeder.
    bool is_unqueued = false;
    std::int64_t now = 0;
};

/// Believes squeue first, then the job's own record and sacct, and otherwise says UNKNOWN.
Task judge_task(const Evidence& evidence);

/// A shell reports death by a signal as 128 plus its number.
Exit exit_of_status(int status);

}  // namespace jsub::job
