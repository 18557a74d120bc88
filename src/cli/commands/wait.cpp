#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct WaitOptions {
    Strings ids;
};

int run_wait(Context& context, const WaitOptions& options) {
    const std::vector<JobsOnCluster> groups = context.locate_jobs(options.ids);
    // A wrong id on a later cluster must not show only after a long wait.
    for (size_t i = 1; i < groups.size(); ++i) {
        backend::Cluster cluster = context.open_cluster(groups[i].cluster);
        ops::find_jobs(cluster, groups[i].ids);
    }
    std::vector<job::Job> jobs;
    Json report = Json::array();
    for (const auto& [name, ids] : groups) {
        backend::Cluster cluster = context.open_cluster(name);
        const auto ended = follow(context, cluster, ops::find_jobs(cluster, ids), false);
        for (const Json& job : jobs_json(ended, false, cluster.profile().name)) report.push_back(job);
        jobs.insert(jobs.end(), ended.begin(), ended.end());
    }
    if (context.json) context.terminal.print_json(report);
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
