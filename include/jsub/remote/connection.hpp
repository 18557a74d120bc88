#pragma once

#include <memory>
#include <optional>

#include "jsub/remote/master.hpp"
#include "jsub/remote/request.hpp"

namespace jsub::remote {

/// A call broke off, and its script may have done anything from none to all of its work.
class LostCall : public Error {
public:
    using Error::Error;
};

/// Runs scripts on one host.
class Connection {
public:
    Connection(Target target, const Sink& on_login_text);

    /// Starts the next call's shell now, so that the caller's own work hides the round trips.
    void warm_up(Shell shell);

    /// Runs the request to its end. Throws if the script fails, with the script's own message and hint.
    /// `stored_at` may name a copy of `stored_script` on the host, which saves the round trip that input costs.
    Reply call(const Request& request, const std::string& stored_at = {});

    /// What runs a command line on the host, with pipes. It takes none of the sessions that calls share.
    Command command(const std::string& command_line);
    /// What runs a file on the host with this process's own streams, and with a terminal if asked to.
    Command terminal_command(const std::string& path, bool with_terminal, bool with_x11);

    /// Whether a call would need no login.
    [[nodiscard]] bool is_open() const { return !master_ || master_->is_running(); }
    void forbid_login() {
        if (master_) master_->forbid_login();
    }

    [[nodiscard]] std::chrono::seconds timeout() const { return target_.timeout; }

private:
    struct Session {
        Session(Fd held, const Command& command, std::string line)
            : slot(std::move(held)), process(command), command_line(std::move(line)) {}
        Fd slot;
        Process process;
        std::string command_line;
    };
    class Exchange;

    std::unique_ptr<Session> open_session(const std::string& command_line, bool for_long);
    std::optional<Reply> try_call(const Request& request, const std::string& stored_at);

    Target target_;
    std::optional<Master> master_;
    std::unique_ptr<Session> warm_;
};

}  // namespace jsub::remote
