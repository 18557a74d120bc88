#include <fmt/format.h>

#include <csignal>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/entering.hpp"
#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/terminal/signals.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/job/job.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/interactive/sync.hpp"
#include "jsub/ops/jobs/why.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::cli {
namespace {

struct RunOptions {
    std::string path;
    std::string id;
    bool keep = false;
    bool sync = false;
    bool x11 = false;
    LaunchOptions launch;
};

// On a terminal, ssh passes Ctrl-C on by itself.
int enter_passing_ctrl_c(Context& context, backend::Cluster& cluster, const backend::LiveTask& task,
                         const backend::SessionRequest& session) {
    if (session.on_terminal || session.with_x11) return cluster.sessions().enter(task, session);
    const CtrlCAction pass_on([&] {
        context.terminal.note("\nInterrupting the program. A second Ctrl-C ends it at once.");
        // The first connection is in use by another thread.
        return backend::Cluster(cluster.profile(), {}).sessions().interrupt(task, session);
    });
    return cluster.sessions().enter(task, session);
}

// Otherwise a shell whose time is up would just vanish.
int enter_and_report(Context& context, backend::Cluster& cluster, const backend::LiveTask& task,
                     const backend::SessionRequest& session) {
    const int status = enter_passing_ctrl_c(context, cluster, task, session);
    if (task.id.empty() || (status != 128 + SIGTERM && status != 128 + SIGKILL)) return status;
    const job::Task after = ops::explain_job(cluster, {job::Id(task.id)}).task;
    if (after.ended)
        context.terminal.note(
            fmt::format("\nJob {} ended: {}.", task.id, describe_state(after, context.terminal.err())));
    return status;
}

// Returns false if the job has ended before it could get the files.
bool sync_and_report(Context& context, backend::Cluster& cluster, const backend::LiveTask& task,
                     const std::string& path) {
    const std::optional<ops::Synced> synced = ops::sync_project(cluster, task, path);
    context.terminal.clear_progress();
    if (synced && (synced->written.files > 0 || synced->removed > 0)) {
        context.terminal.note(fmt::format(
            "Synced {} ({}){}.", count_of(synced->written.files, "file"), format_size(synced->written.bytes),
            synced->removed == 0 ? "" : fmt::format(", and removed {}", synced->removed)));
    }
    return synced.has_value();
}

int run_run(Context& context, const RunOptions& options) {
    if (!options.path.empty() && !fs::exists(options.path) && !is_among(options.path, project::job_names_here())) {
        throw Error(Fault::usage, fmt::format("there is no folder or file '{}'", options.path),
                    fmt::format("A command goes after `--`: `jsub run -- {}`.", shell_quote(options.path)));
    }
    if (!options.path.empty() && !options.id.empty() && !options.sync)
        throw Error(Fault::usage, "--job excludes PATH",
                    "A job has its files already. With --sync, it gets PATH's edits.");
    if (options.x11 && environment_variable("DISPLAY").value_or("").empty()) {
        throw Error(Fault::usage, "--x11 needs a display, and DISPLAY is not set",
                    "Start an X server, such as XQuartz on macOS.");
    }
    auto [cluster, ids] = options.id.empty() ? OpenJobs{context.open_cluster(), {}} : context.open_jobs({options.id});
    backend::SessionRequest session = piped_session();
    session.command = context.passed_on;
    session.on_terminal = has_terminal(context);
    session.with_x11 = options.x11;
    session.attach = [&](const Command& client) { return attach_session(context, client); };
    if (!options.id.empty()) cluster.sessions().expect(session);
    const backend::LiveTask task =
        options.id.empty() ? allocate(context, cluster, options.path.empty() ? "." : options.path, options.launch,
                                      options.keep ? plan::Allocation::kept : plan::Allocation::owned, session)
                           : ops::find_live_task(cluster, ids);
    if (options.sync ? sync_and_report(context, cluster, task, options.path)
                     : task.id.empty() || cluster.sessions().await(task, false))
        return enter_and_report(context, cluster, task, session);
    return std::max(report_early_end(context, cluster, task.id), 1);
}

}  // namespace

void add_run(CLI::App& app, Context& context) {
    auto [command, options] =
        add_command(app, context,
                    {"run",
                     "Launch",
                     "Open a shell, or run a command, in the project's job",
                     {"jsub run -s gres=gpu:1 -s time=30", "jsub run -- python -m pdb train.py",
                      "jsub run -j 812 -- nvidia-smi", "jsub run -j 812 --sync -- python train.py"},
                     false},
                    run_run);
    bind_project(command, options.path);
    bind_settings(command, options.launch);
    CLI::Option* keep = command.add_flag("--keep", options.keep, "Keep the allocation afterwards, for -j");
    CLI::Option* job = command.add_option("-j,--job", options.id, "Enter this running job instead")
                           ->type_name("ID")
                           ->excludes(keep, "--set");
    command.add_flag("--sync", options.sync, "First bring the project's edits into that job")->needs(job);
    command.add_flag("--x11", options.x11, "Forward your display")->excludes(keep);
}

}  // namespace jsub::cli
