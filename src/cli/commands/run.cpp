#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/jobs/why.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct RunOptions {
    std::string path = ".";
    std::string id;
    bool keep = false;
    bool x11 = false;
    LaunchOptions launch;
};

// Queues the job that holds the allocation. For X11 under Slurm it is only staged.
ops::LiveTask allocate(Context& context, backend::Cluster& cluster, const RunOptions& options,
                       ops::SessionRequest& session) {
    project::Project project = ops::load_interactive_project(options.path);
    project.spec.entrypoint = {session.command.empty() ? "bash" : shell_join(session.command)};
    ops::Submitted job =
        ops::submit(cluster, project, options.launch.read(),
                    {"run", options.keep ? "kept" : "owned", options.x11 && cluster.profile().has_scheduler()});
    if (!job.id.empty()) {
        context.terminal.note(fmt::format(
            "Queued job {} on {}{}.", job.id, cluster.profile().name,
            options.keep ? fmt::format("; it stays until `jsub cancel {0}`, and `jsub run -j {0}` enters it", job.id)
                         : ""));
    }
    ops::LiveTask task = ops::live_task_of(job);
    task.is_owned = !options.keep;
    session.plan = std::move(job.plan);
    session.project = project.folder;
    return task;
}

// Otherwise a shell whose time is up would just vanish.
int enter_and_report(Context& context, backend::Cluster& cluster, const ops::LiveTask& task,
                     const ops::SessionRequest& session) {
    const int status = ops::enter_task(cluster, task, session);
    if (task.id.empty() || (status != 128 + SIGTERM && status != 128 + SIGKILL)) return status;
    const job::Task after = ops::explain_job(cluster, {task.id}).task;
    if (after.ended)
        context.terminal.note(
            fmt::format("\nJob {} ended: {}.", task.id, describe_state(after, context.terminal.err())));
    return status;
}

int run_run(Context& context, const RunOptions& options) {
    if (options.path != "." && !fs::exists(options.path)) {
        throw Error(Fault::usage, fmt::format("there is no folder or file '{}'", options.path),
                    fmt::format("A command goes after `--`: `jsub run -- {}`.", shell_quote(options.path)));
    }
    if (options.x11 && environment_variable("DISPLAY").value_or("").empty()) {
        throw Error(Fault::usage, "--x11 needs a display, and DISPLAY is not set",
                    "Start an X server, such as XQuartz on macOS.");
    }
    Strings ids = options.id.empty() ? Strings{} : Strings{options.id};
    backend::Cluster cluster = ids.empty() ? context.open_cluster() : context.open_cluster_of(ids);
    ops::SessionRequest session{context.passed_on, isatty(STDIN_FILENO) != 0 && context.terminal.out().is_terminal(),
                                options.x11};
    const ops::LiveTask task =
        options.id.empty() ? allocate(context, cluster, options, session) : ops::find_live_task(cluster, ids);
    if (task.id.empty() || ops::await_task(cluster, task)) return enter_and_report(context, cluster, task, session);
    return std::max(report_early_end(context, cluster, task.id), 1);
}

}  // namespace

void add_run(CLI::App& app, Context& context) {
    auto [command, options] = add_command(
        app, context,
        {"run",
         "Launch",
         "Open a shell, or run a command, in the project's job",
         {"jsub run -s gres=gpu:1 -s time=30", "jsub run -- python -m pdb train.py", "jsub run -j 812 -- nvidia-smi"},
         false},
        run_run);
    bind_project(command, options.path);
    bind_settings(command, options.launch);
    CLI::Option* keep = command.add_flag("--keep", options.keep, "Hold the allocation afterwards, for -j");
    command.add_option("-j,--job", options.id, "Enter this running job instead")
        ->type_name("ID")
        ->excludes(keep, "--set", "PATH");
    command.add_flag("--x11", options.x11, "Forward your display")->excludes(keep);
}

}  // namespace jsub::cli
