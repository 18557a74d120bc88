#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "jsub/cli/command.hpp"
#include "jsub/cli/following.hpp"
#include "jsub/cli/job_view.hpp"
#include "jsub/cli/launching.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/workflow/interactive.hpp"
#include "jsub/workflow/why.hpp"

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
workflow::LiveTask allocate(Context& context, workflow::Cluster& cluster, const RunOptions& options,
                            workflow::Visit& visit) {
    workflow::Project project = workflow::load_interactive_project(options.path);
    project.spec.entrypoint = {visit.command.empty() ? "bash" : shell_join(visit.command)};
    workflow::Submitted job =
        workflow::submit(cluster, project, options.launch.read(),
                         {"run", options.keep ? "kept" : "owned", options.x11 && cluster.profile().has_scheduler()});
    if (!job.id.empty()) {
        context.terminal.note(fmt::format(
            "Queued job {} on {}{}.", job.id, cluster.profile().name,
            options.keep ? fmt::format("; it stays until `jsub cancel {0}`, and `jsub run -j {0}` enters it", job.id)
                         : ""));
    }
    workflow::LiveTask task = workflow::live_task_of(job);
    task.is_owned = !options.keep;
    visit.plan = std::move(job.plan);
    visit.project = project.folder;
    return task;
}

// Otherwise a shell whose time is up would just vanish.
int visit_and_report(Context& context, workflow::Cluster& cluster, const workflow::LiveTask& task,
                     const workflow::Visit& visit) {
    const int status = workflow::visit_task(cluster, task, visit);
    if (task.id.empty() || (status != 128 + SIGTERM && status != 128 + SIGKILL)) return status;
    const workflow::Task after = workflow::explain_job(cluster, {task.id}).task;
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
    workflow::Cluster cluster = ids.empty() ? context.open_cluster() : context.open_cluster_of(ids);
    workflow::Visit visit{context.passed_on, isatty(STDIN_FILENO) != 0 && context.terminal.out().is_terminal(),
                          options.x11};
    const workflow::LiveTask task =
        options.id.empty() ? allocate(context, cluster, options, visit) : workflow::find_live_task(cluster, ids);
    if (task.id.empty() || workflow::await_task(cluster, task)) return visit_and_report(context, cluster, task, visit);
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
