#include "jsub/util/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>

#include "jsub/util/error.hpp"
#include "jsub/util/shell.hpp"

namespace jsub {
namespace {

struct Pipe {
    Fd read_end;
    Fd write_end;
};

Pipe make_pipe() {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw_errno("cannot create a pipe");
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    return {Fd(ends[0]), Fd(ends[1])};
}

Strings environment_for(const Command& command) {
    Strings entries;
    for (const auto& [name, value] : environment_variables()) {
        if (!command.environment.contains(name)) entries.push_back(name + '=' + value);
    }
    for (const auto& [name, value] : command.environment) {
        if (value) entries.push_back(name + '=' + *value);
    }
    return entries;
}

std::vector<char*> null_terminated(Strings& strings) {
    std::vector<char*> pointers;
    for (std::string& text : strings) pointers.push_back(text.data());
    pointers.push_back(nullptr);
    return pointers;
}

void read_once(Fd& stream, const Sink& sink) {
    std::array<char, 1 << 16> buffer;
    const ssize_t count = read(stream.get(), buffer.data(), buffer.size());
    if (count > 0) {
        sink({buffer.data(), static_cast<size_t>(count)});
    } else if (count == 0 || errno != EINTR) {
        stream = Fd();
    }
}

}  // namespace

pid_t spawn(const Command& command, const std::array<int, 3>& streams) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < 3; ++number) posix_spawn_file_actions_adddup2(&actions, streams.at(number), number);

    sigset_t to_default;
    sigemptyset(&to_default);
    sigaddset(&to_default, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &to_default);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | (command.detached ? POSIX_SPAWN_SETSID : 0));

    Strings arguments = command.words;
    Strings environment = environment_for(command);
    pid_t pid = 0;
    const int failure = posix_spawnp(&pid, arguments.front().c_str(), &actions, &attributes,
                                     null_terminated(arguments).data(), null_terminated(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);

    if (failure == ENOENT) {
        throw Error(Fault::failed, arguments.front() + " is not installed on this machine",
                    "Install it with your package manager, or add its folder to PATH.");
    }
    errno = failure;
    if (failure != 0) throw_errno("cannot run " + arguments.front());
    return pid;
}

int exit_status_in(int raw) {
    return WIFEXITED(raw) ? WEXITSTATUS(raw) : 128 + WTERMSIG(raw);
}

Process::Process(const Command& command) : detached_(command.detached) {
    spdlog::debug("running {}", shell_join(command.words));
    // Another thread's child must not inherit a pipe before that is set to close on exec.
    static std::mutex starting;
    const std::lock_guard one_at_a_time(starting);
    Pipe input = make_pipe();
    Pipe output = make_pipe();
    Pipe error = make_pipe();
    pid_ = spawn(command, {input.read_end.get(), output.write_end.get(), error.write_end.get()});
    fcntl(input.write_end.get(), F_SETFL, O_NONBLOCK);
    Pipes::operator=({std::move(input.write_end), std::move(output.read_end), std::move(error.read_end)});
}

Process::~Process() {
    if (status_) return;
    close();
    kill(detached_ ? -pid_ : pid_, SIGTERM);
    reap(0);
}

bool Pipes::exchange(std::string_view& input, const Sink& on_output, const Sink& on_error, Clock::duration timeout) {
    if (!input_) input = {};
    std::array<pollfd, 3> streams = {pollfd{input.empty() ? -1 : input_.get(), POLLOUT, 0},
                                     pollfd{output_.get(), POLLIN, 0}, pollfd{error_.get(), POLLIN, 0}};
    if (!wait_until_ready(streams, timeout)) return false;

    if (streams[0].revents != 0) {
        const ssize_t count = write(input_.get(), input.data(), input.size());
        if (count >= 0) input.remove_prefix(static_cast<size_t>(count));
        if (count < 0 && errno == EPIPE) close_input();
    }
    if (streams[1].revents != 0) read_once(output_, on_output);
    if (streams[2].revents != 0) read_once(error_, on_error);
    return true;
}

bool Pipes::receive(const Sink& on_output, const Sink& on_error, Clock::duration timeout) {
    std::string_view nothing;
    return exchange(nothing, on_output, on_error, timeout);
}

int Process::finish(const Sink& on_output, const Sink& on_error) {
    close_input();
    // A daemon that the child left behind may hold the pipes open for ever.
    while (output_open() || error_open()) {
        const bool ended = status().has_value();
        if (!receive(on_output, on_error, std::chrono::milliseconds(ended ? 0 : 20)) && ended) break;
    }
    reap(0);
    return *status_;
}

std::optional<int> Process::status() {
    reap(WNOHANG);
    return status_;
}

void Process::reap(int flags) {
    while (!status_) {
        int raw = 0;
        const pid_t found = waitpid(pid_, &raw, flags);
        if (found == 0) return;
        if (found > 0) status_ = exit_status_in(raw);
        if (found < 0 && errno != EINTR) status_ = 1;
    }
}

void start_and_forget(const Command& command, Clock::duration timeout) {
    const Fd nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
    const pid_t pid = spawn(command, {nowhere.get(), nowhere.get(), nowhere.get()});
    for (const auto end = Clock::now() + timeout; Clock::now() < end && waitpid(pid, nullptr, WNOHANG) == 0;)
        pause_for(std::chrono::milliseconds(3));
}

ProcessResult run_process(const Command& command) {
    ProcessResult result;
    result.status = Process(command).finish(append_to(result.output), append_to(result.error));
    return result;
}

}  // namespace jsub
