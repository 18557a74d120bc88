#include "jsub/cli/terminal/signals.hpp"

#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "jsub/util/error.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::cli {
namespace {

constexpr unsigned seconds_to_notice = 3;
constexpr int status_of_failed_ssh = 255;

std::atomic<int> last_signal = 0;
std::atomic<int> interrupted_status = 0;
std::atomic<bool> had_ctrl_c = false;
std::atomic<bool> had_unseen_ctrl_c = false;
std::string interrupt_message;

enum class ActionState { none, waiting, begun };
std::atomic<ActionState> action_state = ActionState::none;

}  // namespace

void catch_signals() {
    interrupted_status = exit_status_for(Fault::interrupted);
    struct sigaction action {};
    // Work that never waits would never see the signal, so it is ended the hard way.
    action.sa_handler = [](int) {
        if (!is_interrupt_pending()) return;
        [[maybe_unused]] const ssize_t written =
            write(STDERR_FILENO, interrupt_message.data(), interrupt_message.size());
        _exit(pass_on_ctrl_c(interrupted_status));
    };
    action.sa_flags = SA_RESTART;
    sigaction(SIGALRM, &action, nullptr);

    action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
        // No process has sent a terminal's signal.
        if (signal == SIGINT && info->si_pid == 0) had_ctrl_c = true;
        ActionState waiting = ActionState::waiting;
        if (signal == SIGINT && action_state.compare_exchange_strong(waiting, ActionState::begun)) return;
        if (!is_interrupt_pending()) alarm(seconds_to_notice);
        last_signal = signal;
        request_interrupt();
    };
    action.sa_flags = SA_SIGINFO;
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);

    action.sa_handler = SIG_IGN;
    action.sa_flags = 0;
    sigaction(SIGPIPE, &action, nullptr);
}

int pass_on_ctrl_c(int status) {
    if ((had_ctrl_c || had_unseen_ctrl_c) && status == interrupted_status && std::signal(SIGINT, SIG_DFL) != SIG_ERR)
        kill(had_ctrl_c ? getpid() : 0, SIGINT);
    return status;
}

void note_unseen_ctrl_c() {
    // These are the processes that the terminal would have signalled.
    had_unseen_ctrl_c = tcgetpgrp(STDIN_FILENO) == getpgrp();
}

void set_interrupt_message(std::string text) {
    interrupt_message = std::move(text);
}

int run_attached(const Command& command) {
    spdlog::debug("running {}", shell_join(command.words));
    const pid_t pid = spawn(command, {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO});
    int raw = 0;
    while (waitpid(pid, &raw, 0) < 0 && errno == EINTR) {
        if (take_interrupts() > 0 && last_signal == SIGTERM) kill(pid, SIGTERM);
    }
    // ssh has no status of its own for Ctrl-C.
    return had_ctrl_c && exit_status_in(raw) == status_of_failed_ssh ? interrupted_status.load() : exit_status_in(raw);
}

CtrlCAction::CtrlCAction(std::function<bool()> action) {
    action_state = ActionState::waiting;
    waiting_ = std::async(std::launch::async,
                          [action = std::move(action), stopped = stop_.get_future(), begin = inherit_interrupts()] {
                              begin();
                              while (!has_begun()) {
                                  if (stopped.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready)
                                      return;
                              }
                              try {
                                  if (action()) return;
                              } catch (const std::exception& error) {
                                  spdlog::debug("{}", error.what());
                              }
                              request_interrupt();
                          });
}

CtrlCAction::~CtrlCAction() {
    stop_.set_value();
    waiting_.wait();
    action_state = ActionState::none;
}

bool CtrlCAction::has_begun() {
    return action_state == ActionState::begun;
}

}  // namespace jsub::cli
