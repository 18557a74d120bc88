#pragma once

#include <future>
#include <memory>

#include "jsub/transport/session_pool.hpp"
#include "jsub/util/process.hpp"

namespace jsub::transport {

/// What a command tells the keeper of the waiting shell. If it just hangs up, the keeper ends the shell.
enum class KeeperWord : char { returned = 'r', used_up = 'u' };

/// Where the keeper of that master's waiting shell listens.
fs::path keeper_socket(const Master& master);

/// What must be as it was for a shell to serve another command: jsub's side of it, the setup, and the variables that
/// ssh sends. A command computes it again from the patterns that come with it.
std::string describe_shell(const Target& target, const Strings& sent_variables);

/// The waiting shell, while one command has it. Unless it is given back, it ends.
class BorrowedShell {
public:
    /// None if there is no such shell, if it is in use, or if it no longer suits the target. It then ends too.
    static std::unique_ptr<BorrowedShell> borrow(const Master& master, const Target& target);

    BorrowedShell(Fd keeper, Pipes pipes) : keeper_(std::move(keeper)), pipes_(std::move(pipes)) {}
    BorrowedShell(const BorrowedShell&) = delete;
    BorrowedShell& operator=(const BorrowedShell&) = delete;
    ~BorrowedShell();

    /// Its streams, for one request. After its `last`, the end of its input reaches the script, and another shell may
    /// start.
    Pipes& begin_request(bool is_last);
    /// The reply has come whole.
    void end_request() { is_idle_ = !is_used_up_; }

private:
    Fd keeper_;
    Pipes pipes_;
    bool is_idle_ = true;
    bool is_used_up_ = false;
};

/// Ends the waiting shell, unless it is in use, to free its session.
void dismiss_waiting_shell(const Master& master);

/// Starts a waiting shell for later commands, if the server has a session to spare. Finding that out takes a moment,
/// once for each login.
std::future<void> start_waiting_shell(const Master& master, const Target& target);

}  // namespace jsub::transport
