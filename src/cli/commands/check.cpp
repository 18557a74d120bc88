#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/cli/views/forecast.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/ops/submit/preparation.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"

namespace jsub::cli {
namespace {

struct CheckOptions {
    std::string path = ".";
    LaunchOptions launch;
};

int run_check(Context& context, const CheckOptions& options) {
    const plan::Overrides overrides = options.launch.read();
    const project::Project project = project::load_project(options.path);
    backend::Cluster cluster = context.open_cluster();
    const plan::JobPlan plan = ops::plan_submit(project, overrides, cluster.profile());
    const backend::Forecast forecast = cluster.site().forecast(plan);
    Terminal& terminal = context.terminal;
    terminal.print(context.json ? forecast_json(forecast)
                                : format_forecast(plan.name, forecast, cluster.capabilities(), terminal.out()));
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
