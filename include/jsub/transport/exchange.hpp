#pragma once

#include <optional>

#include "jsub/transport/framing.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/process.hpp"

namespace jsub::transport {

/// A call broke off, and its script may have done anything from none to all of its work.
class LostCall : public Error {
public:
    using Error::Error;
};

/// One request on its way through the pipes of one shell.
class Exchange {
public:
    Exchange(Pipes& pipes, const CallOptions& options, const std::string& marker, const Target& target);

    /// Returns whether the script has begun its reply. Otherwise the shell has declined, or its output has ended.
    /// With `closes_input`, the shell's input ends after the payload.
    bool send(std::string_view script, bool closes_input);

    /// Reads the rest of the reply, and returns the script's status.
    int finish();

    /// The reply of a script that has ended with this status. Throws if that is a failure.
    Reply take_reply(int status);

    /// Waits for the end of the process that has not begun a reply, and returns its status.
    int await_end(Process& process);

    /// What came before any reply: from start-up files, and from ssh.
    [[nodiscard]] std::string noise() const { return parser_.noise() + '\n' + errors_; }
    [[nodiscard]] bool was_declined() const {
        return !parser_.begun() && contains(parser_.noise(), waiting_shell_decline);
    }
    [[nodiscard]] LostCall lost() const;

private:
    [[nodiscard]] Sink output();
    void step(std::string_view& input);
    void step();
    void write(std::string_view bytes);
    void take(const std::string& section, std::string_view bytes);

    Pipes& pipes_;
    const CallOptions& options_;
    std::string host_;
    std::chrono::seconds timeout_;
    ReplyParser parser_;
    Reply reply_;
    std::string errors_;
};

}  // namespace jsub::transport
