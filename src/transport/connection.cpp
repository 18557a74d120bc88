#include "jsub/transport/connection.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::transport {
namespace {

constexpr int ssh_failure = 255;
constexpr const char* refusal = "refused by peer";
constexpr auto longest_wait_for_session = std::chrono::seconds(60);

constexpr auto wait_before_next_login = std::chrono::seconds(2);
constexpr auto pause_between_waiting_shells = std::chrono::minutes(1);

// The scripts need Linux's /proc, GNU's tools and bash 4.2, none of which macOS has.
Command command_on_this_machine(const std::string& command_line, bool detached) {
    if (!fs::exists("/proc/self/limits")) {
        throw Error(Fault::usage, "running jobs on this machine needs Linux",
                    "Add a cluster with `jsub init HOST`, or a Linux machine with `jsub init HOST --scheduler none`.");
    }
    return {{"sh", "-c", command_line}, {}, detached};
}

// Whether ssh never got a session, because the server has too many or the master has just gone.
bool was_turned_away(int status, std::string_view said) {
    const auto says = [&](const char* words) { return contains(said, words); };
    return status == ssh_failure && (says(refusal) || says("_exchange_identification") || says("UNKNOWN port 65535"));
}

Error script_not_run(const Target& target, const std::string& said) {
    return {Fault::failed,
            fmt::format("the login shell on {} did not run jsub's script{}", target.name(),
                        said.empty() ? "" : ":\n" + said),
            "A start-up file there may exit, read its input or start another shell. Let it do so only when "
            "interactive."};
}

Span span_of(const CallOptions& options) {
    return options.span.value_or(options.keeps_input_open || options.on_stream ? Span::long_running : Span::brief);
}

// A call with input uses the shell up, which is worth it only if the call would log in anyway.
bool suits_waiting_shell(const Request& request) {
    const CallOptions& options = request.options;
    return !options.needs_new_shell && span_of(options) != Span::open_ended &&
           (!options.has_input() || request.shell != Shell::plain);
}

}  // namespace

Connection::Connection(Target target, const Sink& on_login_text) : target_(std::move(target)) {
    if (!target_.is_local()) pool_.emplace(target_, on_login_text);
}

std::unique_ptr<Connection::Session> Connection::open_session(const std::string& command_line, Span span) {
    if (warm_ && warm_->command_line == command_line && (span != Span::open_ended || warm_->slot.ticket))
        return std::move(warm_);
    warm_.reset();
    woken_shell_.reset();
    return std::make_unique<Session>(command(command_line, span), command_line);
}

SessionCommand Connection::command(const std::string& command_line, Span span) {
    if (!pool_) return {{}, command_on_this_machine(command_line, true)};
    // The server may have no other session.
    if (warm_ && warm_->slot.ticket) warm_.reset();
    Slot slot = pool_->take(span);
    Command ssh = slot.master->command(command_line);
    return {std::move(slot), std::move(ssh)};
}

SessionCommand Connection::terminal_command(const std::string& path, Shell shell, bool with_terminal, bool with_x11) {
    const std::string line = terminal_loader_command(path, shell);
    if (!pool_) return {{}, command_on_this_machine("exec " + line, false)};
    if (with_x11) return {{}, pool_->first().x11_command(line, with_terminal)};
    Slot slot = pool_->take(Span::open_ended);
    Command ssh = slot.master->command(line, with_terminal);
    return {std::move(slot), std::move(ssh)};
}

void Connection::warm_up(Shell shell, std::string_view script) {
    woken_shell_ = borrow_shell(shell, script);
    if (!woken_shell_) warm_ = open_session(loader_command(shell), Span::brief);
}

void Connection::open_early(Shell shell) {
    if (pool_ && fs::exists(keeper_socket(pool_->first())))
        warm_ = open_session(loader_command(shell), Span::open_ended);
}

std::unique_ptr<BorrowedShell> Connection::borrow_shell(Shell shell, std::string_view script) {
    if (woken_shell_ || !pool_) return std::move(woken_shell_);
    return BorrowedShell::borrow(pool_->first(), target_, shell, script);
}

void Connection::prepare_next_shell() {
    if (!pool_ || target_.keep_shell.count() == 0 || Clock::now() < next_shell_start_) return;
    next_shell_start_ = Clock::now() + pause_between_waiting_shells;
    starting_shell_ = start_waiting_shell(pool_->first(), target_);
}

std::optional<Reply> Connection::try_waiting_shell(const Request& request) {
    const std::unique_ptr<BorrowedShell> shell = borrow_shell(request.shell, request.script);
    if (!shell) return std::nullopt;
    const CallOptions& options = request.options;
    const std::string marker = random_hex(24);
    Exchange exchange(shell->begin_request(options.has_input()), options, marker, target_);
    if (options.has_input()) prepare_next_shell();
    if (!exchange.send(waiting_shell_request(request, marker, target_, shell->loaded_script()),
                       options.has_input() && !options.keeps_input_open)) {
        // Without the shell's word, the link may have broken after the script began.
        if (!exchange.was_declined()) throw exchange.lost();
        spdlog::debug("the waiting shell is out of date");
        return std::nullopt;
    }
    const int status = exchange.finish();
    shell->end_request();
    return exchange.take_reply(status);
}

std::optional<Reply> Connection::try_new_session(const Request& request, const std::string& stored_at) {
    const auto give_up = Clock::now() + longest_wait_for_session;
    auto look_elsewhere = Clock::now() + wait_before_next_login;
    const CallOptions& options = request.options;
    for (auto pause = std::chrono::milliseconds(10);; pause = std::min(2 * pause, std::chrono::milliseconds(500))) {
        const std::string marker = random_hex(24);
        auto session =
            open_session(stored_at.empty() ? loader_command(request.shell) : stored_command(request, stored_at, marker),
                         span_of(options));
        if (suits_waiting_shell(request) || options.needs_new_shell) prepare_next_shell();
        Exchange exchange(session->process, options, marker, target_);
        if (exchange.send(stored_at.empty() ? loader_input(request, marker) : "", !options.keeps_input_open))
            return exchange.take_reply(exchange.finish());
        const int status = exchange.await_end(session->process);
        if (!was_turned_away(status, exchange.noise())) {
            if (status > 128) throw exchange.lost();
            if (!stored_at.empty()) return std::nullopt;
            throw script_not_run(target_, last_lines(exchange.noise()));
        }
        if (Clock::now() > give_up) throw no_more_sessions();
        session.reset();
        if (contains(exchange.noise(), refusal)) free_a_session();
        if (pool_ && Clock::now() > look_elsewhere) {
            pool_->use_next_login();
            look_elsewhere = Clock::now() + wait_before_next_login;
        }
        pause_for(pause);
    }
}

Error Connection::no_more_sessions() const {
    return {Fault::unreachable, fmt::format("{} allows no more sessions on your connection", target_.host),
            "Close another command that uses it, and try again."};
}

void Connection::free_a_session() {
    if (!pool_) return;
    if (starting_shell_.valid()) starting_shell_.wait();
    pool_->first().note_sessions(false);
    dismiss_waiting_shell(pool_->first());
}

Reply Connection::call(const Request& request, const std::string& stored_at) {
    spdlog::debug("calling {}", request.name);
    try {
        if (pool_ && request.options.needs_new_shell && request.shell == Shell::login)
            dismiss_waiting_shell(pool_->first());
        std::optional<Reply> reply = suits_waiting_shell(request) ? try_waiting_shell(request) : std::nullopt;
        const bool is_warm = warm_ && warm_->command_line == loader_command(request.shell);
        if (!reply && !stored_at.empty() && !is_warm) reply = try_new_session(request, stored_at);
        return reply ? std::move(*reply) : try_new_session(request, "").value();
    } catch (const LostCall&) {
        if (pool_) pool_->first().distrust();
        throw;
    }
}

}  // namespace jsub::transport
