#include <fmt/format.h>
#include <unistd.h>

#include "jsub/cli/commands/entering.hpp"
#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/terminal/signals.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/interactive/ssh_hosts.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::cli {
namespace {

struct SshOptions {
    Strings ids;
    bool code = false;
    LaunchOptions launch;
};

// It asks once, and whenever the editor needs the line. This comes before any login, since jsub logs in anew after an
// edit of that file.
void offer_host_names(Terminal& terminal, bool is_needed) {
    const fs::path offered = ops::ssh_hosts_file().replace_filename("offered");
    if (ops::has_ssh_include_line() || (!is_needed && fs::exists(offered))) return;
    const std::string line = ops::ssh_include_line();
    const std::string advice =
        "With this line at the top of ~/.ssh/config, ssh, scp, rsync and editors reach a job as jsub-ID:\n  " + line;
    if (is_needed && !terminal.can_ask())
        throw Error(Fault::usage, "your ssh config does not know jsub's jobs yet", advice);
    terminal.note(advice);
    if (terminal.confirm("Add it?")) return ops::add_ssh_include_line();
    if (is_needed) throw Error(Fault::usage, "the editor cannot reach the job without that line");
    replace_file(offered, "");
}

backend::LiveTask find_or_allocate(Context& context, backend::Cluster& cluster, const SshOptions& options) {
    const fs::path folder = ops::load_interactive_project(".").folder;
    // The same line is typed again after a break, and must not take a second allocation.
    if (const auto found = ops::find_job_to_enter(cluster, folder, options.launch.read().options)) {
        context.terminal.note(fmt::format("Entering job {}, with the code and resources that it has.", found->id));
        return *found;
    }
    backend::SessionRequest session;
    return allocate(context, cluster, ".", options.launch, plan::Allocation::kept, session);
}

int run_ssh(Context& context, const SshOptions& options) {
    if (options.ids.size() > 1 || (!options.ids.empty() && !job::is_job_reference(options.ids[0])))
        throw Error(Fault::usage, "`jsub ssh` takes one job id",
                    "A command goes after `--`, as in `jsub ssh 812 -- nvidia-smi`.");
    if (options.code && !context.passed_on.empty())
        throw Error(Fault::usage, "--code takes no command", "Leave out one of them.");
    ops::write_ssh_hosts();
    offer_host_names(context.terminal, options.code);
    auto [cluster, ids] = options.ids.empty() ? OpenJobs{context.open_cluster(), {}} : context.open_jobs(options.ids);
    backend::Sessions& sessions = cluster.sessions();
    const backend::LiveTask task =
        ids.empty() ? find_or_allocate(context, cluster, options) : ops::find_live_task(cluster, ids);
    if (!sessions.await(task, false)) return std::max(report_early_end(context, cluster, task.id), 1);

    const std::string host = ops::ssh_host_of(cluster.profile().name, task.id);
    if (options.code) return run_attached({{"code", "--remote", "ssh-remote+" + host, task.workdir}});
    // In a shell's background, ssh would be stopped when it reads what is typed for another command.
    const char* const streams = has_terminal(context) ? "-t" : is_in_background(STDIN_FILENO) ? "-nT" : "-T";
    Command ssh{{"ssh", "-F", ops::ssh_hosts_file(), "-o", "LogLevel=ERROR", streams, "--", host}};
    if (!context.passed_on.empty()) ssh.words.push_back("jsub-command " + shell_join(context.passed_on));
    return attach_session(context, ssh);
}

}  // namespace

void add_ssh(CLI::App& app, Context& context) {
    auto [command, options] =
        add_command(app, context,
                    {"ssh",
                     "Launch",
                     "Open an ssh session or your editor in a running job",
                     {"jsub ssh -s gres=gpu:1 -s time=4:00:00", "jsub ssh 812 -- nvidia-smi", "jsub ssh --code"},
                     false},
                    run_ssh);
    bind_ids(command, options.ids, "By default, this project's running job, or else a new one that is kept");
    bind_settings(command, options.launch);
    command.get_option("--set")->excludes("ID", "--job");
    command.add_flag("--code", options.code, "Open VS Code in the job's folder");
}

}  // namespace jsub::cli
