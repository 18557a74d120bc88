#pragma once

#include <functional>
#include <future>

#include "jsub/util/process.hpp"

namespace jsub::cli {

/// Turns Ctrl-C and TERM into an Error at the next wait, so that destructors run. Broken pipes become errors too.
void catch_signals();

/// Dies of SIGINT if Ctrl-C has caused this exit status, since a shell would otherwise go on with its loop or script.
int pass_on_ctrl_c(int status);

/// Says that a Ctrl-C went only to a program that had the terminal. `pass_on_ctrl_c` then brings it to the caller too.
void note_unseen_ctrl_c();

/// What goes to stderr if the work does not stop by itself after a signal, and the process is ended by force.
void set_interrupt_message(std::string text);

/// Runs a command on this process's own streams, and gives its exit status. The terminal's signals are the command's.
int run_attached(const Command& command);

/// While it lives, the first Ctrl-C runs `action` in another thread. It interrupts as usual only if that fails.
class CtrlCAction {
public:
    explicit CtrlCAction(std::function<bool()> action);
    CtrlCAction(const CtrlCAction&) = delete;
    CtrlCAction& operator=(const CtrlCAction&) = delete;
    ~CtrlCAction();

    [[nodiscard]] static bool has_begun();

private:
    std::promise<void> stop_;
    std::future<void> waiting_;
};

}  // namespace jsub::cli
