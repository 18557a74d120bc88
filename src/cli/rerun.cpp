#include "jsub/cli/launching.hpp"
#include "jsub/workflow/recall.hpp"
#include "jsub/workflow/status.hpp"

namespace jsub::cli {
namespace {

struct RerunOptions {
    Strings ids;
    bool failed = false;
    LaunchOptions launch;
};

int run_rerun(Context& context, const RerunOptions& options) {
    script::Overrides overrides = options.launch.read();
    Strings ids = options.ids;
    workflow::Cluster cluster = open_cluster_for_launch(context, overrides, ids);
    const workflow::Status status = workflow::find_jobs(cluster, ids);
    if (status.jobs.size() > 1)
        throw Error(Fault::usage, "rerun takes one job, or one cell", "Run it once for each, or use --failed.");
    if (options.failed && !status.queue_error.empty()) throw workflow::queue_failure(status);
    const workflow::Project project = workflow::project_to_rerun(cluster, status.jobs.front(), options.failed);
    return report_launch(context, cluster, workflow::submit(cluster, project, overrides), options.launch);
}

}  // namespace

void add_rerun(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"rerun",
                                           "Launch",
                                           "Queue a job again, with the same code and environment",
                                           {"jsub rerun", "jsub rerun 812 -s mem=48G", "jsub rerun --failed"}},
                                          run_rerun);
    bind_ids(command, options.ids, "By default, the latest job from this folder");
    command.add_flag("--failed", options.failed, "Only the cells that ended without completing");
    bind_launch_options(command, options.launch);
}

}  // namespace jsub::cli
