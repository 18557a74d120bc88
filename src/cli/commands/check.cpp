#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/ops/setup/site.hpp"
#include "jsub/ops/submit/submit.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/slurm/demand.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct CheckOptions {
    std::string path = ".";
    LaunchOptions launch;
};

Json forecast_json(const ops::Forecast& forecast) {
    Json partitions = Json::array();
    for (const ops::PartitionForecast& partition : forecast.partitions) {
        partitions.push_back({{"name", partition.partition},
                              {"asked_for", partition.is_asked_for},
                              {"can_start", partition.problem.empty()},
                              {"estimated_start", moment_json(partition.start)},
                              {"problem", text_or_null(partition.problem)}});
    }
    return {{"can_start", !forecast.refusal},
            {"estimated_start", moment_json(forecast.start)},
            {"problem", forecast.refusal ? Json(forecast.refusal->what()) : Json()},
            {"asks", forecast.demand.in_all},
            {"partitions", partitions}};
}

void print_forecast(Terminal& terminal, const std::string& name, const ops::Forecast& forecast, bool has_scheduler) {
    terminal.print_line(printable(fmt::format("{} asks for {}.", name, slurm::describe_demand(forecast.demand))));
    std::vector<Row> rows;
    for (const ops::PartitionForecast& partition : forecast.partitions) {
        const std::string problem =
            replace_all(partition.problem, "partition " + partition.partition + ' ', "this one ");
        rows.push_back({{partition.partition + (partition.is_asked_for ? "*" : "")},
                        !problem.empty() ? Cell{"never: " + problem, Style::red}
                        : partition.start == 0
                            ? Cell{"unknown: its nodes are down, or held with no time limit", Style::yellow}
                            : Cell{format_future(partition.start, forecast.now), Style::green}});
    }
    if (!rows.empty())
        terminal.print('\n' +
                       format_table({{"PARTITION"}, {"ESTIMATED START", Column::Kind::elastic}}, rows, terminal.out()) +
                       '\n');
    if (forecast.refusal) return;
    if (!has_scheduler)
        return terminal.print_line(forecast.start == 0
                                       ? "It can start once other jobs free its GPUs."
                                       : "It can start now. Here a job waits only for GPUs, not CPUs or memory.");
    terminal.print_line(forecast.start == 0 ? "It can be queued, but Slurm has no estimate of its start."
                                            : fmt::format("It can start. Slurm's estimate, which is no promise: {}.",
                                                          format_future(forecast.start, forecast.now)));
}

int run_check(Context& context, const CheckOptions& options) {
    const plan::Overrides overrides = options.launch.read();
    const project::Project project = project::load_project(options.path);
    backend::Cluster cluster = context.open_cluster();
    const plan::JobPlan plan = ops::plan_submit(project, overrides, cluster.profile());
    const ops::Forecast forecast = ops::forecast_job(cluster, plan);
    if (context.json) {
        context.terminal.print_json(forecast_json(forecast));
    } else {
        print_forecast(context.terminal, plan.name, forecast, cluster.profile().has_scheduler());
    }
    if (forecast.refusal) throw Error(*forecast.refusal);
    return 0;
}

}  // namespace

void add_check(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"check",
                                           "Launch",
                                           "Say whether and when the job could start; queues nothing",
                                           {"jsub check", "jsub check -s gres=gpu:a100:4 -s time=2-00"}},
                                          run_check);
    bind_project(command, options.path);
    bind_settings(command, options.launch);
}

}  // namespace jsub::cli
