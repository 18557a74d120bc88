#include "jsub/cli/command.hpp"
#include "jsub/cli/following.hpp"
#include "jsub/cli/job_view.hpp"

namespace jsub::cli {
namespace {

struct WaitOptions {
    Strings ids;
};

int run_wait(Context& context, const WaitOptions& options) {
    workflow::check_ids(options.ids);
    workflow::Cluster cluster = context.open_cluster();
    const auto jobs = follow(context, cluster, workflow::find_jobs(cluster, options.ids), false);
    if (context.json) context.terminal.print_json(jobs_json(jobs, false, cluster.profile().name));
    return exit_status_of(jobs);
}

}  // namespace

void add_wait(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"wait",
                                           "Watch",
                                           "Wait for jobs to end, and end with their status",
                                           {"jsub wait && jsub download -r results", "jsub wait 812 813"}},
                                          run_wait);
    bind_ids(command, options.ids, "By default, the latest job from this folder");
}

}  // namespace jsub::cli
