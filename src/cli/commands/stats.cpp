#include <fmt/format.h>

#include <cmath>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/terminal/charts.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/usage.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/slurm/obstacles.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct StatsOptions {
    Strings ids;
};

std::string mebibytes(std::int64_t amount) {
    return format_size(static_cast<std::uint64_t>(amount) << 20);
}

std::chrono::seconds time_taken(const ops::JobUsage& usage) {
    std::chrono::seconds longest{};
    for (const job::Task& task : usage.job.tasks) longest = std::max(longest, task.elapsed(usage.now));
    return longest;
}

std::string place_of_usage(const ops::JobUsage& usage, const ops::NodeUsage& node) {
    return usage.job.tasks.size() > 1 ? slurm::task_id(usage.job.base_id(), node.cell) + " on " + node.node : node.node;
}

template <typename Number>
Row usage_row(const std::string& label, double used, Number given, const std::string& text,
              const ops::Series& series = {}) {
    const auto whole = static_cast<double>(given);
    if (given == 0) return {{label}, {}, {}, {text}, {format_sparkline(series, 0, 24), Style::cyan}};
    return {{label},
            {format_bar(used, whole, 12), Style::green},
            {fmt::format("{:.0f}%", 100 * used / whole)},
            {text},
            {format_sparkline(series, whole, 24), Style::cyan}};
}

Row memory_row(const std::string& label, std::int64_t peak, std::int64_t given, const ops::Series& series) {
    return usage_row(label, static_cast<double>(peak), given,
                     mebibytes(peak) + (given > 0 ? " of " + mebibytes(given) : ""), series);
}

std::string usage_table(const ops::JobUsage& usage, const Stream& stream) {
    const std::chrono::seconds limit = usage.job.time_limit;
    const std::chrono::seconds taken = time_taken(usage);
    std::vector<Row> rows = {
        usage_row("Time", static_cast<double>(taken.count()), limit.count(),
                  slurm::format_duration(taken) + (limit.count() != 0 ? " of " + slurm::format_duration(limit) : ""))};
    const std::string indent = usage.nodes.size() > 1 ? "  " : "";
    for (const ops::NodeUsage& node : usage.nodes) {
        if (!indent.empty()) rows.push_back({{place_of_usage(usage, node), Style::bold}});
        // Of a whole array only the last samples are known.
        const auto over_time = [&](const ops::Series& series) {
            return usage.job.tasks.size() > 1 ? ops::Series{} : series;
        };
        rows.push_back(usage_row(indent + "CPU", node.cpus, node.cpus_given,
                                 fmt::format("{:.1f} of {}", node.cpus, count_of(node.cpus_given, "CPU")),
                                 over_time(node.cpus_over_time)));
        rows.push_back(
            memory_row(indent + "Peak memory", node.peak_memory, node.memory_given, over_time(node.memory_over_time)));
        for (const ops::GpuUsage& gpu : node.gpus) {
            const std::string label = indent + "GPU " + gpu.index;
            rows.push_back(
                usage_row(label, gpu.use.value_or(0), gpu.use ? 1 : 0, gpu.name, over_time(gpu.use_over_time)));
            rows.push_back(memory_row(label + " memory", gpu.peak_memory, gpu.memory, over_time(gpu.memory_over_time)));
        }
    }
    return format_table({{"", Column::Kind::elastic},
                         {},
                         {"", Column::Kind::number},
                         {"", Column::Kind::elastic},
                         {"", Column::Kind::elastic}},
                        rows, stream);
}

Strings idle_gpus(const ops::JobUsage& usage) {
    Strings names;
    for (const ops::NodeUsage& node : usage.nodes) {
        for (const ops::GpuUsage& gpu : node.gpus) {
            if (ops::is_idle(gpu)) names.push_back(fmt::format("GPU {} of {}", gpu.index, place_of_usage(usage, node)));
        }
    }
    return names;
}

Json series_json(const ops::Series& series) {
    Json points = Json::array();
    for (const ops::Point& point : series) points.push_back({point.time, std::round(point.value * 100) / 100});
    return points;
}

Json usage_json(const ops::JobUsage& usage) {
    Json nodes = Json::array();
    for (const ops::NodeUsage& node : usage.nodes) {
        Json gpus = Json::array();
        for (const ops::GpuUsage& gpu : node.gpus) {
            gpus.push_back({{"index", gpu.index},
                            {"name", gpu.name},
                            {"use", value_or_null(gpu.use)},
                            {"idle", ops::is_idle(gpu)},
                            {"peak_memory_mib", gpu.peak_memory},
                            {"memory_mib", gpu.memory},
                            {"use_over_time", series_json(gpu.use_over_time)},
                            {"memory_over_time", series_json(gpu.memory_over_time)}});
        }
        nodes.push_back({{"node", node.node},
                         {"task", value_or_null(node.cell)},
                         {"cpus_used", node.cpus},
                         {"cpus", node.cpus_given},
                         {"peak_memory_mib", node.peak_memory},
                         {"memory_mib", node.memory_given},
                         {"cpus_over_time", series_json(node.cpus_over_time)},
                         {"memory_over_time", series_json(node.memory_over_time)},
                         {"gpus", gpus}});
    }
    return {{"id", usage.job.id},
            {"name", usage.job.name},
            {"state", usage.job.summary().state},
            {"elapsed", time_taken(usage).count()},
            {"time_limit", seconds_or_null(usage.job.time_limit)},
            {"nodes", nodes},
            {"suggested", ops::suggest_request(usage)}};
}

int run_stats(Context& context, const StatsOptions& options) {
    Strings ids = options.ids;
    backend::Cluster cluster = context.open_cluster_of(ids);
    const ops::JobUsage usage = ops::measure_job(cluster, ids);
    Terminal& terminal = context.terminal;
    if (context.json) {
        terminal.print_json(usage_json(usage));
        return 0;
    }
    const job::Job& job = usage.job;
    const job::Task& task = job.summary();
    terminal.print_line(
        fmt::format("Job {} ({}): {}", job.id, printable(job.name), describe_state(task, terminal.out())));
    if (usage.nodes.empty()) {
        terminal.print_line(task.started == 0 ? "It has not run."
                            : job.ended()     ? "It ended before the first sample, which is taken after a second."
                                              : "It has no sample yet.");
        return 0;
    }
    terminal.print('\n' + usage_table(usage, terminal.out()) + '\n');
    if (const Strings idle = idle_gpus(usage); !idle.empty()) {
        terminal.print_line(terminal.out().styled(Style::yellow, printable(fmt::format("Idle: {}.", some_of(idle)))) +
                            "\nAsk for fewer GPUs, or check that the program uses them.");
    }
    if (const Strings request = ops::suggest_request(usage); !request.empty()) {
        terminal.print_line(
            fmt::format("{}: {}", job.ended() ? "Next time, try" : "So far it would fit", slurm::as_flags(request)));
    } else if (task.ended && task.state != "COMPLETED") {
        terminal.print_line(terminal.with_cluster(
            fmt::format("It did not complete, so it may need more than this. `jsub why {}` says why.", job.id)));
    }
    return 0;
}

}  // namespace

void add_stats(CLI::App& app, Context& context) {
    auto [command, options] = add_command(
        app, context,
        {"stats", "Watch", "Show what a job uses, against what it asked for", {"jsub stats", "jsub stats 812 --json"}},
        run_stats);
    bind_ids(command, options.ids, "By default, the latest job from this folder");
}

}  // namespace jsub::cli
