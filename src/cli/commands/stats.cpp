#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/cli/views/usage.hpp"
#include "jsub/job/usage.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct StatsOptions {
    Strings ids;
};

int run_stats(Context& context, const StatsOptions& options) {
    auto [cluster, ids] = context.open_jobs(options.ids);
    const job::JobUsage usage = ops::measure_job(cluster, ids);
    Terminal& terminal = context.terminal;
    terminal.print(context.json ? usage_json(usage) : terminal.with_cluster(format_usage(usage, terminal.out())));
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
