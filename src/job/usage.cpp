#include "jsub/job/usage.hpp"

#include <cmath>

#include "jsub/slurm/duration.hpp"

namespace jsub::job {
namespace {

constexpr double ticks_per_second = 100;
constexpr double idle_use = 0.02;

double number_in(std::string_view text) {
    return static_cast<double>(parse_number(text).value_or(0));
}

std::int64_t round_up(std::int64_t value, std::int64_t step) {
    return std::max<std::int64_t>((value + step - 1) / step, 1) * step;
}

// `total` is what a counter reads at `time`, and `so_far` the mean up to the last point.
void add_rate(Series& series, double& so_far, double time, double total) {
    const double before = series.empty() ? 0 : series.back().time;
    series.push_back({time, std::max(total - so_far * before, 0.0) / (time - before)});
    so_far = total / time;
}

void add_sample(NodeUsage& usage, const Strings& fields) {
    const double time = number_in(fields[0]) / ticks_per_second;
    if (time <= usage.seconds) return;
    usage.seconds = time;
    add_rate(usage.cpus_over_time, usage.cpus, time, number_in(fields[1]) / ticks_per_second);
    usage.memory_over_time.push_back({time, number_in(fields[2]) / 1024});
    usage.peak_memory = parse_number(fields[3]).value_or(0) / 1024;
    for (size_t i = 0; i < usage.gpus.size(); ++i) {
        GpuUsage& gpu = usage.gpus[i];
        const auto parts = split(fields[4 + i], ':');
        if (parts.size() != 3) continue;
        gpu.memory_over_time.push_back({time, number_in(parts[1])});
        gpu.peak_memory = parse_number(parts[2]).value_or(0);
        if (parts[0].starts_with('-')) continue;
        gpu.use = gpu.use.value_or(0);
        add_rate(gpu.use_over_time, *gpu.use, time, number_in(parts[0]) / ticks_per_second);
    }
}

// The level that the series stays under for nine tenths of its time.
double usual_peak(Series series) {
    const double whole = series.back().time;
    for (size_t i = series.size() - 1; i > 0; --i) series[i].time -= series[i - 1].time;
    std::ranges::sort(series, {}, &Point::value);
    double passed = 0;
    return std::ranges::find_if(series, [&](const Point& point) { return (passed += point.time) >= 0.9 * whole; })
        ->value;
}

}  // namespace

NodeUsage parse_usage(std::string_view name, std::string_view text) {
    NodeUsage usage;
    const auto halves = split(name, '.', 2);
    usage.cell = parse_number<slurm::TaskIndex>(halves.front());
    usage.node = halves.back();
    for (const std::string_view line : records(text)) {
        const Strings fields = words(line);
        if (fields.size() < 4) continue;
        if (fields[0] == "asked") {
            usage.cpus_given = parse_number(fields[1]).value_or(0);
            usage.memory_given = parse_number(fields[2]).value_or(0);
            usage.tasks = parse_number(fields[3]).value_or(1);
        } else if (fields[0] == "gpu") {
            usage.gpus.push_back(
                {fields[1], join({fields.begin() + 3, fields.end()}, " "), parse_number(fields[2]).value_or(0)});
        } else if (fields.size() == 4 + usage.gpus.size()) {
            add_sample(usage, fields);
        }
    }
    return usage;
}

Strings suggest_request(const JobUsage& usage) {
    const Job& job = usage.job;
    // A job that was cut short, or has only begun, says little about what a whole run needs.
    if (usage.nodes.empty() || job.is_packed ||
        (job.summary().state != State::completed && job.summary().state != State::running))
        return {};
    double cpus = 0;
    std::int64_t memory = 0;
    for (const NodeUsage& node : usage.nodes) {
        const auto nodes = std::ranges::count(usage.nodes, node.cell, &NodeUsage::cell);
        cpus = std::max(
            cpus, usual_peak(node.cpus_over_time) / static_cast<double>(std::max<std::int64_t>(node.tasks / nodes, 1)));
        memory = std::max(memory, node.peak_memory);
    }
    Strings options = {"cpus-per-task=" + std::to_string(std::max(std::lround(std::ceil(cpus - 0.25)), 1L)),
                       "mem=" + slurm::format_memory(round_memory(memory * 5 / 4 + 64))};
    std::int64_t longest = 0;
    for (const Task& task : job.tasks) {
        if (!task.ended || task.restarts > 0) return options;
        longest = std::max(longest, task.finished - task.started);
    }
    options.push_back("time=" + slurm::format_duration(round_time(std::chrono::seconds(longest * 3 / 2))));
    return options;
}

bool is_idle(const GpuUsage& gpu) {
    return gpu.use && *gpu.use < idle_use;
}

std::int64_t round_memory(std::int64_t mebibytes) {
    return round_up(mebibytes, mebibytes <= 1024 ? 128 : 1024);
}

std::chrono::seconds round_time(std::chrono::seconds time) {
    const std::int64_t minutes = time <= std::chrono::hours(1) ? 5 : time <= std::chrono::hours(6) ? 15 : 60;
    return std::chrono::seconds(round_up(time.count(), minutes * 60));
}

std::chrono::seconds time_taken(const JobUsage& usage) {
    std::chrono::seconds longest{};
    for (const Task& task : usage.job.tasks) longest = std::max(longest, task.elapsed(usage.now));
    return longest;
}

}  // namespace jsub::job
