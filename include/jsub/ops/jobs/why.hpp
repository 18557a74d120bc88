#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/diagnosis/failure.hpp"
#include "jsub/diagnosis/waiting.hpp"
#include "jsub/job/job.hpp"
#include "jsub/job/reference.hpp"

namespace jsub::ops {

struct Explanation {
    job::Job job;
    /// The task that it is about.
    job::Task task;
    std::int64_t now = 0;
    std::optional<diagnosis::Waiting> waiting = {};
    std::optional<diagnosis::Diagnosis> failure = {};
};

/// Of an array, it explains a task that failed, or else one that waits.
Explanation explain_job(backend::Cluster& cluster, const job::Ids& ids);

}  // namespace jsub::ops
