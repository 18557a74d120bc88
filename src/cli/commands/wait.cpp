#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct WaitOptions {
    Strings ids;
};

int run_wait(Context& context, const WaitOptions& options) {
    std::vector<job::Job> jobs;
    std::vector<ClusterJobs> report;
    // All are looked up first, so that a wrong id on a later cluster does not show only after a long wait.
    const std::vector<JobsOnCluster> groups = context.locate_jobs(options.ids);
    for (auto& [cluster, status] : context.find_on_each(groups)) {
        const JobsOnCluster& group = groups[report.size()];
        context.speak_of(group.cluster);
        // The wait for an earlier cluster has outdated the answer.
        if (!report.empty()) status = ops::find_jobs(cluster, group.ids);
        report.push_back({cluster.profile().name, follow(context, cluster, std::move(status), false)});
        jobs.insert(jobs.end(), report.back().jobs.begin(), report.back().jobs.end());
    }
    if (context.json) context.terminal.print(jobs_json(report, false));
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
