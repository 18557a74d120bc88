#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jsub::slurm {

using TaskIndex = std::uint32_t;

/// A job's id as Slurm writes it: `812`, `812_3`, `812_[1-5,9%2]` or `812+0`.
struct JobId {
    /// `812`, or `812+0` for a part of a heterogeneous job.
    std::string job;
    /// The array tasks that it names, in order; none if it names the whole job.
    std::vector<TaskIndex> tasks = {};

    /// The leading number, which all parts and tasks share.
    [[nodiscard]] std::string number() const { return job.substr(0, job.find('+')); }
};

std::optional<JobId> parse_job_id(std::string_view text);

/// The sorted indexes that `1-5,9%2` or `0-20:4` stands for.
std::optional<std::vector<TaskIndex>> parse_task_ranges(std::string_view text);

/// Sorted indexes as `1-5,9`.
std::string format_task_ranges(const std::vector<TaskIndex>& tasks);

/// `812` or `812_3`.
std::string task_id(std::string_view job, std::optional<TaskIndex> index);

/// Orders ids by their number.
bool id_precedes(std::string_view a, std::string_view b);

}  // namespace jsub::slurm
