#include "jsub/ops/interactive/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/rerun.hpp"
#include "jsub/slurm/reasons.hpp"
#include "jsub/snapshot/home.hpp"
#include "jsub/transport/heartbeat.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {
namespace {

constexpr int status_of_lost_ssh = 255;

// srun takes most of sbatch's options. The job's script is its one task.
Strings allocation_options(const slurm::Options& options) {
    static const Strings only_for_batches = {"requeue",      "no-requeue",     "export", "export-file",
                                             "get-user-env", "wait-all-nodes", "batch",  "kill-on-invalid-dep",
                                             "ignore-pbs",   "nodes",          "ntasks", "ntasks-per-node"};
    Strings flags = {"--nodes=1", "--ntasks=1"};
    for (const slurm::Option& option : options.in_force()) {
        if (!is_among(option.name, only_for_batches))
            flags.push_back("--" + option.name + (option.value ? '=' + *option.value : ""));
    }
    return flags;
}

// While the result lives, the cluster hears that this machine is still there.
std::unique_ptr<transport::Heartbeat> start_watchdog(backend::Cluster& cluster, const LiveTask& task) {
    if (!task.is_owned) return nullptr;
    const std::chrono::seconds timeout = cluster.connection().timeout();
    transport::Request watchdog = task.request({"watchdog"});
    watchdog.inputs["timeout"] = std::to_string(2 * timeout.count());
    cluster.add_profile(watchdog);
    return std::make_unique<transport::Heartbeat>(cluster.connection(), watchdog, timeout / 4);
}

int enter_with_pipes(backend::Cluster& cluster, const LiveTask& task, transport::Request request) {
    const auto watchdog = start_watchdog(cluster, task);
    request.keeps_input_open = true;
    request.forward_from = STDIN_FILENO;
    request.awaits_stderr = true;
    request.span = transport::Span::open_ended;
    request.on_stream = [](const std::string&, std::string_view bytes) {
        if (!write_all(STDOUT_FILENO, bytes)) throw Error(Fault::interrupted, "the output's reader has gone");
    };
    request.on_stderr = cluster.events().tool_output;
    return parse_number<int>(cluster.call_plainly(request)["status"]).value_or(1);
}

int enter_with_terminal(backend::Cluster& cluster, const LiveTask& task, const SessionRequest& session,
                        transport::Request request) {
    const std::string path = fmt::format("{}/session.{}", cluster.profile().run_folder(task.token), random_hex(8));
    request.scripts.emplace_back("enter_terminal");
    request.inputs["session"] = path;
    if (task.id.empty() && session.plan) {
        request.scripts.insert(request.scripts.end() - 1, {"settle", "x11"});
        request.inputs.insert({{"allocation", allocation_options(session.plan->options)},
                               {"project", project::project_key(session.project)}});
    }
    cluster.add_profile(request);
    cluster.query({{"store", "write_session"}, {{"session", path}, {"text", transport::script_body(request)}}});
    const auto watchdog = start_watchdog(cluster, task);
    const transport::SessionCommand ssh =
        cluster.connection().terminal_command(path, session.on_terminal, session.with_x11);
    const int status = run_attached(ssh.command);
    // A program may end with that status too.
    if (status != status_of_lost_ssh || cluster.connection().is_open()) return status;
    throw Error(Fault::unreachable, "lost the connection to " + cluster.profile().host,
                task.is_owned ? "The allocation is freed; `--keep` would hold it."
                              : fmt::format("`jsub run -j {}` enters the job again.", task.id));
}

}  // namespace

transport::Request LiveTask::request(const Strings& scripts) const {
    transport::Request request{{"store", "enclosing_job", "scheduler/queue", "scheduler/steps", "steps"},
                               {{"token", token},
                                {"cell", cell},
                                {"id", slurm_id},
                                {"cluster", slurm_cluster},
                                {"owned", backend::flag(is_owned)}}};
    request.scripts.insert(request.scripts.end(), scripts.begin(), scripts.end());
    return request;
}

LiveTask live_task_of(const Submitted& job) {
    return {job.id, job.id, job.slurm_cluster, job.token};
}

LiveTask find_live_task(backend::Cluster& cluster, const Strings& ids) {
    const job::Job job = inspect_job(cluster, ids, {}).job;
    check_is_ours(job);
    const job::Task& task = job.summary();
    if (job.ended())
        throw Error(Fault::failed, fmt::format("job {} has ended: {}", job.id, task.state),
                    "`jsub ps` lists your live jobs.");
    if (job.tasks.size() > 1) {
        throw Error(Fault::usage, fmt::format("job {} has several tasks", job.id),
                    fmt::format("Name one, such as {}.", job.id_of(task)));
    }
    return {job.id_of(task), task.slurm_id, job.slurm_cluster, job.token,
            task.index ? std::to_string(*task.index) : ""};
}

project::Project load_interactive_project(const fs::path& path) {
    project::Project project = !fs::is_directory(path) || project::has_job_file(path)
                                   ? project::load_project(path)
                                   : project::Project{fs::canonical(path), {}, {}, {}};
    if (fs::is_directory(path) && !project::has_job_file(path) && snapshot::is_home_or_above(project.folder))
        project.frozen = project::Frozen{};
    jobfile::JobSpec& spec = project.spec;
    for (size_t i = 0; i < spec.sweep.keys.size(); ++i) {
        if (is_variable_name(spec.sweep.keys[i]))
            spec.variables.push_back({spec.sweep.keys[i], spec.sweep.cells.front()[i], false});
    }
    spec.sweep = {};
    spec.resume.reset();
    spec.options.insert(spec.options.end(),
                        {{"array", {}, true}, {"hold", {}, true}, {"mail-type", {}, true}, {"no-requeue"}});
    return project;
}

std::optional<transport::Reply> await_task(backend::Cluster& cluster, const LiveTask& task, bool wants_jupyter) {
    transport::Request request = task.request({"await"});
    request.inputs["wants_jupyter"] = backend::flag(wants_jupyter);
    request.keeps_input_open = true;
    request.span = transport::Span::open_ended;
    std::string heard;
    std::string told;
    request.on_stream = [&](const std::string&, std::string_view bytes) {
        heard = bytes.empty() ? "" : heard + std::string(bytes);
        const auto halves = split(trim(heard), ' ', 2);
        if (!heard.ends_with('\n') || halves.front() != "PENDING" || halves.back() == "None" ||
            std::exchange(told, heard) == heard)
            return;
        cluster.events().note(printable(fmt::format("Job {} is PENDING ({}): {}.", task.id, halves.back(),
                                                    slurm::explain_reason(halves.back()).words)));
    };
    transport::Reply reply = cluster.call_plainly(request);
    return reply.has("ended") ? std::nullopt : std::optional(std::move(reply));
}

int enter_task(backend::Cluster& cluster, const LiveTask& task, const SessionRequest& session) {
    Strings step_options;
    if (session.on_terminal) step_options.emplace_back("--pty");
    if (session.with_x11) step_options.emplace_back("--x11");
    const jobfile::Launcher launcher = session.plan ? session.plan->launcher : jobfile::Launcher::none;
    transport::Request request = task.request({"guest", "enter"});
    request.inputs.insert({{"command", shell_join(session.command)},
                           {"launcher", jobfile::launcher_names.at(static_cast<size_t>(launcher))},
                           {"step_options", step_options}});

    return session.on_terminal || session.with_x11 ? enter_with_terminal(cluster, task, session, request)
                                                   : enter_with_pipes(cluster, task, request);
}

}  // namespace jsub::ops
