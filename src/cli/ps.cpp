#include <fmt/format.h>

#include "jsub/cli/command.hpp"
#include "jsub/cli/job_view.hpp"
#include "jsub/util/display.hpp"
#include "jsub/workflow/pending.hpp"

namespace jsub::cli {
namespace {

struct PsOptions {
    Strings ids;
    bool all = false;
};

int run_ps(Context& context, const PsOptions& options) {
    workflow::check_ids(options.ids);
    workflow::Cluster cluster = context.open_cluster();
    workflow::report_pending_submits(cluster);
    const bool by_id = !options.ids.empty();
    const workflow::Status status =
        by_id ? workflow::find_jobs(cluster, options.ids) : workflow::list_jobs(cluster, options.all);

    Terminal& terminal = context.terminal;
    if (context.json) {
        terminal.print_json(jobs_json(status.jobs, by_id, cluster.profile().name));
    } else if (!status.jobs.empty()) {
        terminal.print(jobs_table(status, by_id, terminal.out()));
        const workflow::Job& job = status.jobs.front();
        if (by_id && status.jobs.size() == 1 && job.tasks.size() == 1 && !job.token.empty()) {
            terminal.print(fmt::format("\nLog:         {}\nWork folder: {}\n", printable(job.summary().log),
                                       printable(job.workdir_of(job.summary()))));
        }
    } else if (status.queue_error.empty()) {
        terminal.note(options.all ? "No jobs yet. `jsub submit` queues one."
                                  : "No live or recent jobs. `jsub ps -a` lists older ones.");
    }
    if (!status.queue_error.empty()) throw workflow::queue_failure(status);
    return 0;
}

}  // namespace

void add_ps(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"ps",
                                           "Watch",
                                           "List your waiting, running and recently ended jobs",
                                           {"jsub ps", "jsub ps 812", "jsub ps -a --json"}},
                                          run_ps);
    bind_ids(command, options.ids, "Only these jobs, with each task of an array");
    command.add_flag("-a,--all", options.all, "Your whole history");
}

}  // namespace jsub::cli
