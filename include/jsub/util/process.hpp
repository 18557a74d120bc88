#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <optional>
#include <string>

#include "jsub/util/files.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/text.hpp"

namespace jsub {

/// A program and its arguments. No shell comes between.
struct Command {
    Strings words;
    /// Changes to this process's environment; no value removes the variable.
    std::map<std::string, std::optional<std::string>> environment = {};
    /// Runs it with no terminal, so that it can neither prompt nor get the user's Ctrl-C.
    bool detached = false;
};

/// The pipes to a process's three streams. It need not be a child of this one.
class Pipes {
public:
    Pipes() = default;
    /// `input` must be non-blocking.
    Pipes(Fd input, Fd output, Fd error)
        : input_(std::move(input)), output_(std::move(output)), error_(std::move(error)) {}

    /// Waits up to `timeout` for anything to move: writes from the front of `input` and passes output on.
    /// Returns whether anything did. Input that the process has stopped reading is dropped.
    bool exchange(std::string_view& input, const Sink& on_output, const Sink& on_error, Clock::duration timeout);

    /// As `exchange`, with nothing to write.
    bool receive(const Sink& on_output, const Sink& on_error, Clock::duration timeout);

    void close_input() { input_ = Fd(); }
    /// Hands over the pipe to the process's input, for another thread to write to.
    Fd take_input() { return std::move(input_); }
    [[nodiscard]] bool output_open() const { return static_cast<bool>(output_); }
    [[nodiscard]] bool error_open() const { return static_cast<bool>(error_); }
    [[nodiscard]] std::array<int, 3> descriptors() const { return {input_.get(), output_.get(), error_.get()}; }
    void close() { *this = Pipes(); }

private:
    Fd input_;
    Fd output_;
    Fd error_;
};

/// A child process. It is ended if it is still running at destruction.
class Process : public Pipes {
public:
    explicit Process(const Command& command);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// Closes the input, passes all output on, and gives the exit status (128 + the signal, if it was killed).
    int finish(const Sink& on_output, const Sink& on_error);

    /// The exit status, if the child has ended.
    std::optional<int> status();

private:
    void reap(int flags);

    pid_t pid_ = 0;
    bool detached_;
    std::optional<int> status_;
};

struct ProcessResult {
    int status = 0;
    std::string output;
    std::string error;
};

/// Runs a command to its end, with no input.
ProcessResult run_process(const Command& command);

/// Starts a command with these descriptors as its three streams.
pid_t spawn(const Command& command, const std::array<int, 3>& streams);

/// What a shell would make of a status from waitpid.
int exit_status_in(int raw);

/// Starts a command that has no streams, and leaves it running after at most `timeout`.
void start_and_forget(const Command& command, Clock::duration timeout = {});

inline void discard(std::string_view /*bytes*/) {}

/// A sink that appends to `text`.
inline Sink append_to(std::string& text) {
    return [&text](std::string_view piece) { text += piece; };
}

}  // namespace jsub
