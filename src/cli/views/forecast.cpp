#include "jsub/cli/views/forecast.hpp"

#include <fmt/format.h>

#include "jsub/cli/terminal/table.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

Cell start_in(const backend::PartitionForecast& partition, std::int64_t now) {
    const std::string problem = replace_all(partition.problem, "partition " + partition.name + ' ', "this one ");
    if (!problem.empty()) return {"never: " + problem, Style::red};
    if (partition.start == 0) return {"unknown: its nodes are down, or used by jobs with no time limit", Style::yellow};
    return {format_future(partition.start, now), Style::green};
}

std::string verdict_on(const backend::Forecast& forecast, const plan::Capabilities& capabilities) {
    if (capabilities.rents_machines) return printable(fmt::format("It would rent {}.", forecast.rental));
    if (!capabilities.allots_cpus_and_memory) {
        return forecast.start == 0 ? "It can start once other jobs free its GPUs."
                                   : "It can start now. Here a job waits only for GPUs, not CPUs or memory.";
    }
    if (forecast.start == 0) return "It can be queued, but Slurm has no estimate of its start.";
    return fmt::format("It can start. Slurm's estimate, which is no promise: {}.",
                       format_future(forecast.start, forecast.now));
}

}  // namespace

std::string format_forecast(const std::string& name, const backend::Forecast& forecast,
                            const plan::Capabilities& capabilities, const Stream& stream) {
    std::string text = printable(fmt::format("{} asks for {}.", name, slurm::describe_demand(forecast.demand))) + '\n';
    std::vector<Row> rows;
    for (const backend::PartitionForecast& partition : forecast.partitions)
        rows.push_back({{partition.name + (partition.is_asked_for ? "*" : "")}, start_in(partition, forecast.now)});
    if (!rows.empty())
        text += '\n' + format_table({{"PARTITION"}, {"ESTIMATED START", Column::Kind::elastic}}, rows, stream) + '\n';
    return forecast.refusal ? text : text + verdict_on(forecast, capabilities) + '\n';
}

}  // namespace jsub::cli
