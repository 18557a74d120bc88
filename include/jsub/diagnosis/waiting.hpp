#pragma once

#include "jsub/job/job.hpp"
#include "jsub/slurm/obstacles.hpp"
#include "jsub/slurm/reasons.hpp"

namespace jsub::diagnosis {

/// Another job that waits in the same partition.
struct Competitor {
    std::string id;
    std::int64_t priority = 0;
    std::string reason;
};

/// What a backend knows about a waiting task. Whatever it does not know is empty or 0.
struct WaitFacts {
    /// The conditions that it waits for.
    std::string dependency = {};
    /// The limit that keeps it from ever starting.
    std::optional<slurm::Obstacle> obstacle = {};
    /// When it may start, and when it is expected to.
    std::int64_t eligible = 0;
    std::int64_t start = 0;
    /// As in the ids of competitors.
    std::string own_id = {};
    std::optional<std::int64_t> priority = {};
    std::vector<Competitor> competitors = {};
    std::vector<std::pair<std::string, std::int64_t>> factors = {};
    std::string account = {};
    std::string fair_share = {};
};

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

Waiting explain_wait(const job::Job& job, const job::Task& task, const WaitFacts& facts);

}  // namespace jsub::diagnosis
