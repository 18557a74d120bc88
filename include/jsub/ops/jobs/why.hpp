#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/diagnosis/failure.hpp"
#include "jsub/job/job.hpp"
#include "jsub/slurm/reasons.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Why a job waits, and what decides its turn.
struct Waiting {
    slurm::WaitReason reason;
    std::string partition = {};
    /// Among the jobs that compete in its partition, from 1. It is 0 for a job that does not compete yet.
    size_t place = 0;
    size_t competitors = 0;
    /// Slurm's estimate, or 0.
    std::int64_t start = 0;
    std::optional<std::int64_t> priority = {};
    std::vector<std::pair<std::string, std::int64_t>> factors = {};
    std::string account = {};
    /// From 0 to 1, as sshare prints it.
    std::string fair_share = {};
};

struct Explanation {
    job::Job job;
    /// The task that it is about.
    job::Task task;
    std::int64_t now = 0;
    std::optional<Waiting> waiting = {};
    std::optional<diagnosis::Diagnosis> failure = {};
};

/// Of an array, it explains a task that failed, or else one that waits.
Explanation explain_job(backend::Cluster& cluster, const Strings& ids);

}  // namespace jsub::ops
