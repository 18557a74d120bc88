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
    Reply call(const Request& request);

    /// Runs a script that hands its streams to a program, and joins them to `input` and `output`.
    /// Returns the program's exit status.
    int tunnel(const Request& request, int input, int output);

private:
    struct Session {
        Session(Fd held, const Command& command, Shell kind) : slot(std::move(held)), process(command), shell(kind) {}
        Fd slot;
        Process process;
        Shell shell;
    };
    class Exchange;

    std::unique_ptr<Session> open_session(Shell shell, bool for_long = false);
    std::unique_ptr<Exchange> begin(const Request& request);

    Target target_;
    std::optional<Master> master_;
    std::unique_ptr<Session> warm_;
};

}  // namespace jsub::remote
