#include "jsub/ops/submit/rerun.hpp"

#include "jsub/backend/status.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/submit.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct RerunOptions {
    Strings ids;
    bool failed = false;
    LaunchOptions launch;
};

int run_rerun(Context& context, const RerunOptions& options) {
    plan::Overrides overrides = options.launch.read();
    auto [cluster, ids] = open_for_launch(context, overrides, options.ids);
    const backend::Status status = ops::find_jobs(cluster, ids);
    if (status.jobs.size() > 1)
        throw Error(Fault::usage, "rerun takes one job, or one cell", "Run it once for each, or use --failed.");
    if (options.failed) status.throw_if_unanswered();
    const project::Project project = ops::project_to_rerun(cluster, status.jobs.front(), options.failed);
    return report_launch(context, cluster, ops::submit(cluster, project, overrides), options.launch);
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
