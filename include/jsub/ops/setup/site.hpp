#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/slurm/demand.hpp"
#include "jsub/slurm/limits.hpp"
#include "jsub/slurm/nodes.hpp"
#include "jsub/slurm/reports.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

struct Inventory {
    std::vector<slurm::Node> nodes;
    slurm::Limits limits;
};

Inventory take_inventory(backend::Cluster& cluster);

/// Some nodes together. A node counts as free if nothing runs on it.
struct Pool {
    slurm::Capacity nodes;
    slurm::Capacity cpus;
    slurm::Capacity gpus;
    Strings partitions;
    Strings features;
};

Pool pool_of_partition(const std::vector<slurm::Node>& nodes, const std::string& partition);

/// The GPUs of each pool are only those of its type.
std::map<std::string, Pool> pools_by_gpu_type(const std::vector<slurm::Node>& nodes);

struct WholeQueue {
    std::vector<slurm::QueueEntry> entries;
    std::int64_t now = 0;
};

/// Everyone's jobs, as far as the site shows them: first those that run, then those that wait.
WholeQueue list_everyones_jobs(backend::Cluster& cluster);

/// How a job would fare in one partition.
struct PartitionForecast {
    std::string partition;
    bool is_asked_for = false;
    /// Slurm's estimate, or 0.
    std::int64_t start = 0;
    /// Why it could not run there.
    std::string problem = {};
};

struct Forecast {
    slurm::Demand demand;
    /// Why the job, as it is, could not be queued or could never start.
    std::optional<Error> refusal;
    /// Slurm's estimate for the job as it is, or 0.
    std::int64_t start = 0;
    std::vector<PartitionForecast> partitions;
    std::int64_t now = 0;
};

/// Queues nothing.
Forecast forecast_job(backend::Cluster& cluster, const plan::JobPlan& plan);

/// Slurm's estimate of a start, or 0. It counts a year for each job ahead that has no time limit.
std::int64_t credible_start(std::string_view time, std::int64_t now);

}  // namespace jsub::ops
