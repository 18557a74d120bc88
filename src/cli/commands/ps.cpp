#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/terminal/watching.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/setup/site.hpp"
#include "jsub/ops/submit/pending.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct PsOptions {
    Strings ids;
    bool all = false;
    bool everyone = false;
    bool watch = false;
};

struct Listing {
    std::string text;
    /// What to say if there is no text.
    std::string excuse = {};
    std::optional<Error> failure = {};
};

Listing list_everyone(const Context& context, backend::Cluster& cluster) {
    const ops::WholeQueue queue = ops::list_everyones_jobs(cluster);
    if (context.json) return {format_json(queue_json(queue))};
    return {queue.entries.empty() ? "" : queue_table(queue, context.terminal.out()), "The queue is empty."};
}

Listing list_own(const Context& context, backend::Cluster& cluster, const Strings& ids, const PsOptions& options) {
    const bool by_id = !ids.empty();
    ops::Status status = by_id ? ops::find_jobs(cluster, ids) : ops::list_jobs(cluster, options.all);
    // A full screen loses its top rows.
    if (options.watch) std::stable_partition(status.jobs.begin(), status.jobs.end(), std::mem_fn(&job::Job::ended));
    Listing listing{"", options.all ? "No jobs yet. `jsub submit` queues one."
                                    : "No live or recent jobs. `jsub ps -a` lists older ones."};
    if (!status.queue_error.empty()) listing.failure = ops::queue_failure(status);
    if (context.json) {
        listing.text = format_json(jobs_json(status.jobs, by_id, cluster.profile().name));
    } else if (!status.jobs.empty()) {
        listing.text = jobs_table(status, by_id, context.terminal.out());
        const job::Job& job = status.jobs.front();
        if (by_id && status.jobs.size() == 1 && job.tasks.size() == 1 && !job.token.empty()) {
            listing.text += fmt::format("\nLog:         {}\nWork folder: {}\n", printable(job.summary().log),
                                        printable(job.workdir_of(job.summary())));
        }
    }
    return listing;
}

// A table for each cluster, under its name, or one list in JSON.
Listing list_on_several(Context& context, const std::vector<JobsOnCluster>& groups, const PsOptions& options) {
    Listing all;
    Json jobs = Json::array();
    Strings tables;
    for (const auto& [name, ids] : groups) {
        backend::Cluster cluster = context.open_cluster(name);
        const Listing one = list_own(context, cluster, ids, options);
        if (one.failure) all.failure = one.failure;
        for (const Json& job : context.json ? Json::parse(one.text) : Json::array()) jobs.push_back(job);
        tables.push_back(context.terminal.out().styled(Style::bold, printable(name)) + '\n' + one.text);
    }
    all.text = context.json ? format_json(jobs) : join(tables, "\n");
    return all;
}

int run_ps(Context& context, const PsOptions& options) {
    const auto groups =
        options.ids.empty() ? std::vector<JobsOnCluster>{{context.cluster_name, {}}} : context.locate_jobs(options.ids);
    backend::Cluster cluster = context.open_cluster(groups.front().cluster);
    ops::report_pending_submits(cluster);
    const auto list = [&] {
        if (groups.size() > 1) return list_on_several(context, groups, options);
        return options.everyone ? list_everyone(context, cluster)
                                : list_own(context, cluster, groups.front().ids, options);
    };
    if (options.watch) {
        watch(context.terminal, [&] {
            const Listing listing = list();
            if (listing.failure && !context.json) return fmt::format("{}{}\n", listing.text, listing.failure->what());
            return listing.text.empty() ? context.terminal.with_cluster(listing.excuse) + '\n' : listing.text;
        });
    }
    const Listing listing = list();
    context.terminal.print(listing.text);
    if (listing.failure) throw Error(*listing.failure);
    if (listing.text.empty()) context.terminal.note(listing.excuse);
    return 0;
}

}  // namespace

void add_ps(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"ps",
                                           "Watch",
                                           "List your waiting, running and recently ended jobs",
                                           {"jsub ps --watch", "jsub ps 812", "jsub ps -a --json"}},
                                          run_ps);
    bind_ids(command, options.ids, "Only these jobs, with each task of an array");
    command.add_flag("-a,--all", options.all, "Your whole history");
    command.add_flag("--everyone", options.everyone, "The live jobs of all users")->excludes("--all", "--job", "ID");
    command.add_flag("-w,--watch", options.watch, "Keep the list up to date");
}

}  // namespace jsub::cli
