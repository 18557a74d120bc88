#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "jsub/transport/target.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::transport {

/// A `login` has the variables that a new one would have. With `any_login`, they may be older.
enum class Shell { login, any_login, plain };

/// How long a call keeps its session: a moment, until its work is done, or for as long as the user likes.
enum class Span { brief, long_running, open_ended };

/// How a call's streams are used.
struct CallOptions {
    /// Writes the script's standard input. It is called again if the script could not be started.
    std::function<void(const Sink&)> payload = {};
    /// Work to do once all is sent, while the reply is on its way. Like the payload, it may be done again.
    std::function<void()> meanwhile = {};
    /// Once the script has begun, what can be read from this descriptor goes to its input. Needs `keeps_input_open`.
    int forward_from = -1;
    /// Leaves the script's input open, so that its end tells the script that the caller has gone.
    bool keeps_input_open = false;
    /// Gets the sections that are headed `stream` or `stream KEY`, as they come, each starting with an empty piece.
    /// The reply does not keep those.
    std::function<void(std::string_view key, std::string_view bytes)> on_stream = {};
    /// Gets what the script writes to descriptor 4, as it comes.
    Sink on_stderr = {};
    /// That is another stream, so its last bytes may come after the reply's end. This waits a moment for them.
    bool awaits_stderr = false;
    /// How long the script may stay silent, once it has begun.
    std::chrono::seconds timeout{120};
    /// By default a call is brief, unless it keeps its input open or streams.
    std::optional<Span> span = {};
    /// Whether the call is to see a new shell of its kind. Any other may run in the waiting shell.
    bool needs_new_shell = false;

    [[nodiscard]] bool has_input() const { return payload || keeps_input_open; }
};

using Inputs = std::map<std::string, std::variant<std::string, Strings>>;

/// A script to run on a host.
struct Request {
    std::string_view name = {};
    /// It defines `main`.
    std::string_view script;
    /// Each becomes the shell variable or array `in_NAME`.
    Inputs inputs = {};
    /// Inputs that may go on a command line: one plain word each, and nothing private.
    std::map<std::string, std::string> arguments = {};
    Shell shell = Shell::login;
    CallOptions options = {};
    /// More inputs, by which the script stores a copy of itself. Neither that copy nor the waiting shell gets them.
    Inputs copy_inputs = {};
};

/// The sections that a script wrote, by their headings.
using Reply = std::map<std::string, std::string>;

/// Runs a request to its end.
using Caller = std::function<Reply(const Request&)>;

/// The last lines that the script's commands wrote to stderr.
std::string stray_output(const Reply& reply);

/// What a failed script has to say: its own message and hint, or else what its commands printed.
Error script_error(Reply reply);

/// Throws that, if the reply has a script's own message.
void throw_if_failed(const Reply& reply);

/// The fixed command line that reads a script from its input and runs it. Any login shell passes it on.
std::string loader_command(Shell shell);

/// The loader's input starts with these, so that a start-up file that reads a few lines gets only empty ones.
constexpr std::string_view lines_for_start_up_files = "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n";

/// What the loader reads: the request's inputs and scripts, which answer in sections headed by `marker`.
std::string loader_input(const Request& request, const std::string& marker);

/// The command line of the waiting shell. Before it is `ready`, it prints its `environment`, which it must get back
/// after its script, and perhaps why its login `varies`. Each is a line that starts with \036 and that word.
std::string waiting_shell_command();

/// What the loader reads to become the waiting shell of that target.
std::string waiting_shell_input(const Target& target);

/// The line that starts a request to that shell. It loads the script, if that is one of the target's usual ones.
std::string waiting_shell_wake_up(std::string_view script, const Target& target);

/// What follows that line, once it has been sent for the script `loaded`. A request with input is the shell's last.
std::string waiting_shell_request(const Request& request, const std::string& marker, const Target& target,
                                  std::string_view loaded);

/// What follows it if there is no request after all.
constexpr std::string_view waiting_shell_no_request = "none\n";

/// What that shell prints as it ends, if a request on its way has not run.
constexpr std::string_view waiting_shell_decline = "\036declined\n";

/// The request without its arguments, as a file to keep on the host.
std::string stored_script(const Request& request);

/// The request as a file for `terminal_loader_command`, which frames no reply.
std::string terminal_script(const Request& request);

/// The command line that runs a file, on the session's own streams.
std::string terminal_loader_command(const std::string& path, Shell shell);

/// The command line that runs a stored script.
std::string stored_command(const Request& request, const std::string& path, const std::string& marker);

}  // namespace jsub::transport
