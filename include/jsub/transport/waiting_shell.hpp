#pragma once

#include <future>
#include <memory>

#include "jsub/transport/request.hpp"
#include "jsub/transport/session_pool.hpp"
#include "jsub/util/process.hpp"

namespace jsub::transport {

/// What a command tells the keeper of the waiting shell. If it just hangs up, the keeper ends the shell.
enum class KeeperWord : char { returned = 'r', used_up = 'u' };

/// Where the keeper of that master's waiting shell listens.
fs::path keeper_socket(const Master& master);

/// What must be as it was for a shell to serve another command: its script, which has the setup, and the variables that
/// ssh sends. A command computes it again from the patterns that come with it.
std::string describe_shell(std::string script, const Strings& sent_variables);

/// The waiting shell, while one command has it. Unless it is given back, it ends.
class BorrowedShell {
public:
    /// None if there is no such shell, if it is in use, or if it no longer suits the target. It then ends too.
    /// None either for a `login`, if a new one might differ from it. The shell gets ready for that script at once.
    static std::unique_ptr<BorrowedShell> borrow(const Master& master, const Target& target, Shell shell,
                                                 std::string_view script);

    BorrowedShell(Fd keeper, Pipes pipes, std::string_view script)
        : keeper_(std::move(keeper)), pipes_(std::move(pipes)), script_(script) {}
    BorrowedShell(const BorrowedShell&) = delete;
    BorrowedShell& operator=(const BorrowedShell&) = delete;
    ~BorrowedShell();

    [[nodiscard]] std::string_view loaded_script() const { return script_; }

    /// Its streams, for one request. After its `last`, the end of its input reaches the script, and another shell may
    /// start.
    Pipes& begin_request(bool is_last);
    /// The reply has come whole.
    void end_request() {
        if (state_ == State::serving) state_ = State::idle;
    }

private:
    Fd keeper_;
    Pipes pipes_;
    std::string_view script_;
    enum class State { woken, serving, used_up, idle } state_ = State::woken;
};

/// Ends the waiting shell, unless it is in use, to free its session.
void dismiss_waiting_shell(const Master& master);

/// Starts a waiting shell for later commands, if the server has a session to spare. Finding that out takes a moment,
/// once for each login.
std::future<void> start_waiting_shell(const Master& master, const Target& target);

}  // namespace jsub::transport
