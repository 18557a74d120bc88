#pragma once

#include "jsub/transport/target.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/text.hpp"

namespace jsub::transport {

/// What ssh would use for a host, by the option's name in lower case. Most that are not set are missing, and
/// the values of one that is repeated are joined by spaces.
using SshSettings = std::map<std::string, std::string>;

/// The one ssh login to a host that all calls share: the user's own master if they have one, or else jsub's.
class Master {
public:
    /// `on_login_text` gets what the site shows a user who is logging in on a terminal.
    /// The one with `number` 0 is the usual one; others take the sessions past its limit.
    Master(Target target, Sink on_login_text, size_t number);

    /// Logs in, unless the master is running. Throws an `unreachable` Error if that fails.
    void ensure_running();

    [[nodiscard]] bool is_running() const;
    /// From now on, `ensure_running` fails where it would log in.
    void forbid_login() { may_log_in_ = false; }

    /// A call has broken off. The user's own master may have stalled with no keepalives to notice, so it is left
    /// alone, and the next call starts one of jsub's.
    void distrust();

    /// The file of that name among this master's.
    [[nodiscard]] fs::path file(const std::string& name) const { return socket_.string() + '.' + name; }
    /// Takes the lock of that name, if it is free.
    [[nodiscard]] Fd try_lock_on(const std::string& name) const { return try_lock(file(name)); }

    /// The patterns of the variables that ssh passes on to each session.
    [[nodiscard]] Strings sent_variables() const;

    /// What any command has last seen of the server on this login, if that is recent enough to tell.
    [[nodiscard]] std::optional<bool> allows_several_sessions() const;
    void note_sessions(bool allows_several) const;

    /// Runs `command_line` through the master, and fails rather than log in afresh.
    [[nodiscard]] Command command(std::string_view command_line, bool with_terminal = false) const;
    /// A master forwards only the display that it was started with, so this is a login of its own.
    [[nodiscard]] Command x11_command(std::string_view command_line, bool with_terminal) const;

private:
    void log_in(const SshSettings& settings) const;
    [[nodiscard]] fs::path many_sessions_file() const { return file("many"); }
    [[nodiscard]] fs::path few_sessions_file() const { return file("few"); }

    Target target_;
    Sink on_login_text_;
    fs::path socket_;
    bool may_borrow_;
    bool may_log_in_ = true;
};

}  // namespace jsub::transport
