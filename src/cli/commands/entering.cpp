#include "jsub/cli/commands/entering.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "jsub/cli/terminal/signals.hpp"
#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/ops/interactive/scp_paths.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/interactive/ssh_hosts.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::cli {
namespace {

// Whether it is a shell with no script: `bash -l` is, and `bash -c LINE` is not.
bool opens_prompt(const Strings& command) {
    if (command.empty()) return true;
    const std::string program = fs::path(command.front()).filename();
    return (jobfile::is_shell_name(program) || program == "fish") &&
           std::all_of(command.begin() + 1, command.end(),
                       [](const std::string& word) { return word.starts_with('-'); });
}

}  // namespace

backend::SessionRequest piped_session() {
    backend::SessionRequest session;
    session.name = random_hex(24);
    session.input = STDIN_FILENO;
    session.output = [](std::string_view bytes) {
        if (write_all(STDOUT_FILENO, bytes)) return;
        // The same Ctrl-C has ended the reader, and the program is yet to save its work.
        if (errno == EPIPE && CtrlCAction::has_begun()) return;
        if (errno == EPIPE) throw ReaderGone();
        throw_errno("cannot write the output");
    };
    return session;
}

backend::LiveTask allocate(Context& context, backend::Cluster& cluster, const std::string& path,
                           const LaunchOptions& launch, plan::Allocation allocation, backend::SessionRequest& session) {
    const bool is_kept = allocation == plan::Allocation::kept;
    project::Project project = ops::load_interactive_project(path);
    project.spec.entrypoint = {session.command.empty() ? "bash" : shell_join(session.command)};
    ops::Submitted job = ops::submit(
        cluster, project, launch.read(),
        {job::Purpose::run, allocation, session.with_x11 && cluster.capabilities().starts_x11_jobs_in_session});
    if (!job.id.empty()) {
        context.terminal.note(fmt::format(
            "Queued job {} on {}{}.", job.id, cluster.profile().name,
            is_kept ? fmt::format("; it stays until `jsub cancel {0}`, and `jsub run -j {0}` enters it", job.id) : ""));
    }
    backend::LiveTask task = ops::live_task_of(job);
    task.is_owned = !is_kept;
    session.plan = std::move(job.plan);
    session.project = project.folder;
    return task;
}

bool has_terminal(const Context& context) {
    if (isatty(STDIN_FILENO) == 0 || !context.terminal.out().is_terminal()) return false;
    return opens_prompt(context.passed_on) || (context.terminal.err().is_terminal() && !is_in_background(STDIN_FILENO));
}

int attach_session(const Context& context, const Command& client) {
    const int status = run_attached(client);
    // A prompt's status is only that of its last line.
    if (status == 128 + SIGINT && has_terminal(context) && !opens_prompt(context.passed_on)) note_unseen_ctrl_c();
    return status;
}

int serve_ssh_proxy(Context& context, const std::string& host) {
    ops::write_ssh_hosts();
    const bool means_home = ops::does_scp_mean_home(host);
    const job::JobReference job = ops::job_of_ssh_host(host);
    backend::Cluster cluster = context.open_cluster(job.cluster);
    backend::SessionRequest session = piped_session();
    cluster.sessions().expect(session);
    const backend::LiveTask task = ops::find_live_task(cluster, {job.id});
    if (!cluster.sessions().await(task, false))
        throw Error(Fault::failed, fmt::format("job {} has ended", task.id),
                    fmt::format("`jsub why {}` says why.", task.id));
    session.ssh = ops::read_ssh_keys();
    session.starts_sftp_at_home = means_home;
    return cluster.sessions().enter(task, session);
}

}  // namespace jsub::cli
