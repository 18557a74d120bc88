#include "jsub/cli/views/usage.hpp"

#include <fmt/format.h>

#include "jsub/cli/terminal/charts.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/obstacles.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

std::string mebibytes(std::int64_t amount) {
    return format_size(static_cast<std::uint64_t>(amount) << 20);
}

std::string place_of_usage(const job::JobUsage& usage, const job::NodeUsage& node) {
    return usage.job.tasks.size() > 1 ? slurm::task_id(usage.job.base_id(), node.cell) + " on " + node.node : node.node;
}

template <typename Number>
Row usage_row(const std::string& label, double used, Number given, const std::string& text,
              const job::Series& series = {}) {
    const auto whole = static_cast<double>(given);
    if (given == 0) return {{label}, {}, {}, {text}, {format_sparkline(series, 0, 24), Style::cyan}};
    return {{label},
            {format_bar(used, whole, 12), Style::green},
            {fmt::format("{:.0f}%", 100 * used / whole)},
            {text},
            {format_sparkline(series, whole, 24), Style::cyan}};
}

Row memory_row(const std::string& label, std::int64_t peak, std::int64_t given, const job::Series& series) {
    return usage_row(label, static_cast<double>(peak), given,
                     mebibytes(peak) + (given > 0 ? " of " + mebibytes(given) : ""), series);
}

std::string usage_table(const job::JobUsage& usage, const Stream& stream) {
    const std::chrono::seconds limit = usage.job.time_limit;
    const std::chrono::seconds taken = job::time_taken(usage);
    std::vector<Row> rows = {
        usage_row("Time", static_cast<double>(taken.count()), limit.count(),
                  slurm::format_duration(taken) + (limit.count() != 0 ? " of " + slurm::format_duration(limit) : ""))};
    const std::string indent = usage.nodes.size() > 1 ? "  " : "";
    for (const job::NodeUsage& node : usage.nodes) {
        if (!indent.empty()) rows.push_back({{place_of_usage(usage, node), Style::bold}});
        // Of a whole array only the last samples are known.
        const auto over_time = [&](const job::Series& series) {
            return usage.job.tasks.size() > 1 ? job::Series{} : series;
        };
        rows.push_back(usage_row(indent + "CPU", node.cpus, node.cpus_given,
                                 fmt::format("{:.1f} of {}", node.cpus, count_of(node.cpus_given, "CPU")),
                                 over_time(node.cpus_over_time)));
        rows.push_back(
            memory_row(indent + "Peak memory", node.peak_memory, node.memory_given, over_time(node.memory_over_time)));
        for (const job::GpuUsage& gpu : node.gpus) {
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

Strings idle_gpus(const job::JobUsage& usage) {
    Strings names;
    for (const job::NodeUsage& node : usage.nodes) {
        for (const job::GpuUsage& gpu : node.gpus) {
            if (job::is_idle(gpu)) names.push_back(fmt::format("GPU {} of {}", gpu.index, place_of_usage(usage, node)));
        }
    }
    return names;
}

std::string advice_on(const job::JobUsage& usage, const Stream& stream) {
    const job::Job& job = usage.job;
    std::string text;
    if (const Strings idle = idle_gpus(usage); !idle.empty()) {
        text = stream.styled(Style::yellow, printable(fmt::format("Idle: {}.", some_of(idle)))) +
               "\nAsk for fewer GPUs, or check that the program uses them.\n";
    }
    if (const Strings request = job::suggest_request(usage); !request.empty()) {
        text +=
            fmt::format("{}: {}\n", job.ended() ? "Next time, try" : "So far it would fit", slurm::as_flags(request));
    } else if (job.summary().ended && job.summary().state != job::State::completed) {
        text += fmt::format("It did not complete, so it may need more than this. `jsub why {}` says why.\n", job.id);
    }
    return text;
}

}  // namespace

std::string format_usage(const job::JobUsage& usage, const Stream& stream) {
    const job::Job& job = usage.job;
    const std::string title =
        fmt::format("Job {} ({}): {}\n", job.id, printable(job.name), describe_state(job.summary(), stream));
    if (!usage.nodes.empty()) return title + '\n' + usage_table(usage, stream) + '\n' + advice_on(usage, stream);
    if (job.summary().started == 0) return title + "It has not run.\n";
    return title + (job.ended() ? "It ended before the first sample, which is taken after a second.\n"
                                : "It has no sample yet.\n");
}

}  // namespace jsub::cli
