#pragma once

#include <memory>
#include <optional>

#include "jsub/transport/exchange.hpp"
#include "jsub/transport/session_pool.hpp"
#include "jsub/transport/waiting_shell.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/text.hpp"

namespace jsub::transport {

/// A command that reaches the host, with the session that it may use.
struct SessionCommand {
    Slot slot;
    Command command;
};

/// Runs scripts on one host: in the waiting shell if there is one, and otherwise each in a session of its own.
class Connection {
public:
    Connection(Target target, const Sink& on_login_text);

    /// Gets the next call's shell ready now, so that the caller's own work hides the round trips.
    void warm_up(Shell shell, std::string_view script);

    /// Opens the session of a later open-ended call now, if the calls before it will use the waiting shell.
    void open_early(Shell shell);

    /// Runs the request to its end. Throws if the script fails, with the script's own message and hint.
    /// `stored_at` may name a copy of `stored_script` on the host, which saves the round trip that input costs.
    Reply call(const Request& request, const std::string& stored_at = {});

    /// What runs a command line on the host, with pipes.
    SessionCommand command(const std::string& command_line, Span span);
    /// What runs a file on the host with this process's own streams, and with a terminal if asked to.
    SessionCommand terminal_command(const std::string& path, Shell shell, bool with_terminal, bool with_x11);

    /// The server has refused a session, so the waiting shell gives way.
    void free_a_session();
    [[nodiscard]] Error no_more_sessions() const;

    /// Whether a call would need no login.
    [[nodiscard]] bool is_open() const { return !pool_ || pool_->first().is_running(); }
    void forbid_login() {
        if (pool_) pool_->first().forbid_login();
    }

    [[nodiscard]] std::chrono::seconds timeout() const { return target_.timeout; }

private:
    struct Session {
        Session(SessionCommand start, std::string line)
            : slot(std::move(start.slot)), process(start.command), command_line(std::move(line)) {}
        Slot slot;
        Process process;
        std::string command_line;
    };

    std::unique_ptr<Session> open_session(const std::string& command_line, Span span);
    std::unique_ptr<BorrowedShell> borrow_shell(Shell shell, std::string_view script);
    void prepare_next_shell();

    /// Each returns nothing if the script has not run, and another way may be tried.
    std::optional<Reply> try_waiting_shell(const Request& request);
    std::optional<Reply> try_new_session(const Request& request, const std::string& stored_at);

    Target target_;
    std::optional<SessionPool> pool_;
    /// What `warm_up` or `open_early` has got ready: one or the other.
    std::unique_ptr<Session> warm_;
    std::unique_ptr<BorrowedShell> woken_shell_;
    Clock::time_point next_shell_start_;
    std::future<void> starting_shell_;
};

}  // namespace jsub::transport
