#pragma once

#include "jsub/job/job.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/util/text.hpp"

namespace jsub::job {

/// A level that held until `time`, in seconds from the start.
struct Point {
    double time = 0;
    double value = 0;
};
using Series = std::vector<Point>;

/// Memory is in MiB, and use from 0 to 1.
struct GpuUsage {
    std::string index;
    std::string name;
    std::int64_t memory = 0;
    std::int64_t peak_memory = 0;
    /// None if the driver gives no such figure.
    std::optional<double> use = {};
    Series use_over_time = {};
    Series memory_over_time = {};
};

/// What one task of a job had and used on one node, in its last attempt.
struct NodeUsage {
    std::string node;
    std::optional<slurm::TaskIndex> cell;
    std::int64_t cpus_given = 0;
    /// In MiB, like the other figures of memory. 0 if Slurm sets no limit.
    std::int64_t memory_given = 0;
    /// Of the whole job.
    std::int64_t tasks = 1;
    /// Up to the last sample.
    double seconds = 0;
    double cpus = 0;
    std::int64_t peak_memory = 0;
    Series cpus_over_time;
    Series memory_over_time;
    std::vector<GpuUsage> gpus;
};

/// Reads a sampler's file, which is named `CELL.NODE`.
NodeUsage parse_usage(std::string_view name, std::string_view text);

struct JobUsage {
    Job job;
    std::int64_t now = 0;
    /// Only those that have a sample.
    std::vector<NodeUsage> nodes;
};

/// The `KEY=VALUE` options that would fit what the job used, with a margin.
Strings suggest_request(const JobUsage& usage);

bool is_idle(const GpuUsage& gpu);

/// Rounds up to an amount that a person would ask for.
std::int64_t round_memory(std::int64_t mebibytes);
std::chrono::seconds round_time(std::chrono::seconds time);

/// That of its longest task.
std::chrono::seconds time_taken(const JobUsage& usage);

}  // namespace jsub::job
