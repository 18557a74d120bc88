#include "jsub/backend/host/sessions.hpp"

#include <fmt/format.h>

#include "jsub/backend/host/sync_call.hpp"
#include "jsub/job/state.hpp"
#include "jsub/project/project.hpp"
#include "jsub/slurm/reasons.hpp"
#include "jsub/slurm/srun.hpp"
#include "jsub/transport/heartbeat.hpp"
#include "jsub/transport/multiplexer.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::backend {
namespace {

constexpr int status_of_lost_ssh = 255;
constexpr int most_tries_for_terminal = 5;

template <typename Call>
Call call_about(const LiveTask& task) {
    Call call;
    call.token = task.token;
    call.cell = task.cell;
    call.id = task.slurm_id;
    call.cluster = task.slurm_cluster;
    return call;
}

template <typename Call>
Call call_to_enter(const Host& host, const LiveTask& task, const SessionRequest& session) {
    auto call = call_about<Call>(task);
    call.step_script = host.text_of(session.ssh ? calls::step_ssh : calls::step_session);
    call.step_function = session.ssh ? "jsub_serve_ssh" : "jsub_run_session";
    call.variables = session.ssh
                         ? Strings{"ssh_host_key=" + session.ssh->host_key, "ssh_user_key=" + session.ssh->user_key,
                                   session.starts_sftp_at_home ? "sftp_folder=home" : "sftp_folder=work"}
                         : Strings{"session_command=" + shell_join(session.command), "session_name=" + session.name};
    call.owned = task.is_owned;
    call.launcher = jobfile::launcher_names.at(
        static_cast<size_t>(session.plan ? session.plan->launcher : jobfile::Launcher::none));
    if (session.on_terminal) call.step_options.emplace_back("--pty");
    if (session.with_x11) call.step_options.emplace_back("--x11");
    return call;
}

// While the result lives, the cluster hears that this machine is still there.
std::unique_ptr<transport::Heartbeat> start_watchdog(Host& host, const LiveTask& task) {
    if (!task.is_owned) return nullptr;
    const std::chrono::seconds timeout = host.connection().timeout();
    auto call = call_about<calls::Watchdog>(task);
    call.timeout = 2 * timeout.count();
    return std::make_unique<transport::Heartbeat>(host.connection(), host.request(call, host.login_shell()),
                                                  timeout / 4);
}

int enter_with_pipes(Host& host, const LiveTask& task, const SessionRequest& session) {
    const auto watchdog = start_watchdog(host, task);
    const transport::CallOptions options{
        .forward_from = session.input,
        .keeps_input_open = true,
        .on_stream = [&](std::string_view, std::string_view bytes) { session.output(bytes); },
        .on_stderr = host.events().tool_output,
        .awaits_stderr = true,
        .span = transport::Span::open_ended};
    auto call = call_to_enter<calls::Enter>(host, task, session);
    call.step_options.emplace_back("--unbuffered");
    call.step_function.insert(0, "jsub_through_pipe ");
    return static_cast<int>(host.run(call, options).status.value_or(1));
}

// A session takes its variables from the job. Only a job that is yet to start needs those of a login.
transport::Shell shell_for(const Host& host, const LiveTask& task) {
    return task.id.empty() ? host.login_shell() : host.fastest_shell();
}

std::string session_file_path(const Host& host, const LiveTask& task, const SessionRequest& session) {
    return fmt::format("{}/session.{}", host.profile().run_folder(task.token), session.name);
}

SessionFile make_session_file(const Host& host, const LiveTask& task, const SessionRequest& session) {
    auto call = call_to_enter<calls::EnterTerminal>(host, task, session);
    call.step_function.insert(0, "jsub_in_new_shell ");
    if (task.id.empty() && session.plan) {
        call.allocation = slurm::srun_options_for_script(session.plan->options);
        call.project = project::project_key(session.project);
    }
    return {session_file_path(host, task, session),
            transport::terminal_script(host.request(call, shell_for(host, task)))};
}

int enter_with_terminal(Host& host, const LiveTask& task, const SessionRequest& session) {
    const std::string path = session_file_path(host, task, session);
    const transport::Shell shell = shell_for(host, task);
    const auto watchdog = start_watchdog(host, task);
    transport::Connection& connection = host.connection();
    for (int tries = 1;; ++tries) {
        const int status =
            session.attach(connection.terminal_command(path, shell, session.on_terminal, session.with_x11).command);
        if (status != status_of_lost_ssh) return status;
        if (!connection.is_open()) break;
        // A program may end with that status too, and so does ssh if it is refused a session.
        if (session.with_x11 || !host.query(calls::FindSession{.session = path}).is_there) return status;
        if (tries == most_tries_for_terminal) throw connection.no_more_sessions();
        connection.free_a_session();
        pause_for(std::chrono::milliseconds(200));
    }
    throw Error(Fault::unreachable, "lost the connection to " + host.profile().host,
                task.is_owned ? "The allocation is freed; `--keep` would keep it."
                              : fmt::format("`jsub run -j {}` enters the job again.", task.id));
}

}  // namespace

void HostSessions::expect(const SessionRequest& session) {
    if (session.on_terminal || session.with_x11) {
        expected_ = session;
    } else {
        host_->connection().open_early(host_->fastest_shell());
    }
}

SessionFile HostSessions::file_to_carry(const LiveTask& task) const {
    return expected_ ? make_session_file(*host_, task, *expected_) : SessionFile{};
}

std::optional<ReadyTask> HostSessions::await(const LiveTask& task, bool wants_jupyter) {
    auto call = call_about<calls::Await>(task);
    call.owned = task.is_owned;
    call.wants_jupyter = wants_jupyter;
    // A look needs no session of its own.
    call.once = !task.is_owned;
    if (call.once) {
        const SessionFile file = file_to_carry(task);
        auto look = call;
        look.session = file.path;
        look.session_text = file.text;
        if (const auto reply = host_->query(look); !reply.not_yet) {
            has_carried_file_ = expected_.has_value();
            return ReadyTask{reply.jupyter};
        }
        call.once = false;
    }

    // Each section is a line: the state, and the reason for it.
    std::string line;
    std::string told;
    const auto on_stream = [&](std::string_view, std::string_view bytes) {
        line = bytes.empty() ? "" : line + std::string(bytes);
        const auto halves = split(trim(line), ' ', 2);
        const bool waits =
            line.ends_with('\n') && job::State::parse(halves.front()) == job::State::pending && halves.back() != "None";
        if (!waits || std::exchange(told, line) == line) return;
        host_->events().note(printable(fmt::format("Job {} is PENDING ({}): {}.", task.id, halves.back(),
                                                   slurm::explain_reason(halves.back()).words)));
    };
    const auto reply =
        host_->run(call, {.keeps_input_open = true, .on_stream = on_stream, .span = transport::Span::open_ended});
    return reply.ended ? std::nullopt : std::optional(ReadyTask{reply.jupyter});
}

int HostSessions::enter(const LiveTask& task, const SessionRequest& session) {
    if (!session.on_terminal && !session.with_x11) return enter_with_pipes(*host_, task, session);
    if (!std::exchange(has_carried_file_, false)) {
        const SessionFile file = make_session_file(*host_, task, session);
        host_->query(calls::WriteSession{.session = file.path, .session_text = file.text});
    }
    return enter_with_terminal(*host_, task, session);
}

bool HostSessions::interrupt(const LiveTask& task, const SessionRequest& session) {
    auto call = call_about<calls::Interrupt>(task);
    call.session_name = session.name;
    call.step_script = host_->text_of(calls::step_interrupt);
    return host_->run(call).reached;
}

SyncOutcome HostSessions::sync(const LiveTask& task, const Edits& edits) {
    const SessionFile file = file_to_carry(task);
    SyncOutcome outcome = sync_work_folder(*host_, task, edits, file);
    if (outcome.kind == SyncOutcome::Kind::applied) has_carried_file_ = expected_.has_value();
    return outcome;
}

std::optional<std::string> HostSessions::relay(const LiveTask& task, std::uint16_t port, const Fd& listener,
                                               const TunnelEvents& events) {
    auto call = call_about<calls::Relay>(task);
    call.port = port;
    call.step_script = host_->text_of(calls::step_relay);
    transport::Multiplexer connections(listener);
    const auto on_stream = [&](std::string_view, std::string_view bytes) {
        const bool was_ready = connections.is_ready();
        const bool was_refused = connections.was_refused();
        connections.receive(bytes);
        if (connections.is_ready() && !was_ready) events.on_ready();
        if (connections.was_refused() && !was_refused) events.on_refused();
    };
    const transport::Reply reply = host_->send(host_->request(call, host_->fastest_shell(),
                                                              {.forward_from = connections.outgoing(),
                                                               .keeps_input_open = true,
                                                               .on_stream = on_stream,
                                                               .timeout = std::chrono::seconds(30),
                                                               .span = transport::Span::open_ended}));
    return connections.is_ready() ? std::nullopt : std::optional(transport::stray_output(reply));
}

}  // namespace jsub::backend
