#include "jsub/slurm/ids.hpp"

#include <fmt/format.h>

#include "jsub/util/text.hpp"

namespace jsub::slurm {
namespace {

// The most that MaxArraySize can be.
constexpr TaskIndex task_limit = 4'000'001;

}  // namespace

std::optional<std::vector<TaskIndex>> parse_task_ranges(std::string_view text) {
    const auto throttled = split(text, '%', 2);
    if (throttled.size() == 2 && !is_digits(throttled[1])) return std::nullopt;

    std::vector<TaskIndex> tasks;
    for (const std::string_view range : split(throttled[0], ',')) {
        const auto stepped = split(range, ':', 2);
        const auto ends = split(stepped[0], '-', 2);
        const auto first = parse_number<TaskIndex>(ends.front());
        const auto last = parse_number<TaskIndex>(ends.back());
        const auto step = stepped.size() == 2 ? parse_number<TaskIndex>(stepped[1]) : 1;
        if (!first || !last || !step || *step == 0 || *first > *last || *last >= task_limit) return std::nullopt;
        for (std::uint64_t task = *first; task <= *last; task += *step) tasks.push_back(static_cast<TaskIndex>(task));
        if (tasks.size() > task_limit) return std::nullopt;
    }
    std::ranges::sort(tasks);
    tasks.erase(std::unique(tasks.begin(), tasks.end()), tasks.end());
    return tasks;
}

std::string format_task_ranges(const std::vector<TaskIndex>& tasks) {
    Strings ranges;
    for (size_t first = 0, last = 0; first < tasks.size(); first = ++last) {
        while (last + 1 < tasks.size() && tasks[last + 1] == tasks[last] + 1) ++last;
        ranges.push_back(first == last ? std::to_string(tasks[first])
                                       : fmt::format("{}-{}", tasks[first], tasks[last]));
    }
    return join(ranges, ",");
}

std::optional<JobId> parse_job_id(std::string_view text) {
    const auto parts = split(text, '_', 2);
    if (!std::ranges::all_of(split(parts[0], '+', 2), is_digits)) return std::nullopt;
    JobId id{std::string(parts[0])};
    if (parts.size() == 1) return id;

    std::string_view ranges = parts[1];
    if (ranges.starts_with('[') && ranges.ends_with(']')) {
        ranges = ranges.substr(1, ranges.size() - 2);
    } else if (!is_digits(ranges)) {
        return std::nullopt;
    }
    auto tasks = parse_task_ranges(ranges);
    if (!tasks) return std::nullopt;
    id.tasks = std::move(*tasks);
    return id;
}

std::string task_id(std::string_view job, std::optional<TaskIndex> index) {
    return index ? fmt::format("{}_{}", job, *index) : std::string(job);
}

bool id_precedes(std::string_view a, std::string_view b) {
    const auto key = [](std::string_view id) { return std::pair(id.substr(0, id.find_first_of("_+")).size(), id); };
    return key(a) < key(b);
}

}  // namespace jsub::slurm
