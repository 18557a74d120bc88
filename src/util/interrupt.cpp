#include "jsub/util/interrupt.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "jsub/util/error.hpp"

namespace jsub {
namespace {

constexpr unsigned seconds_to_notice = 3;
std::atomic<int> last_signal = 0;

}  // namespace

void catch_interrupts() {
    struct sigaction action {};
    // Work that never waits would never see the signal, so it is ended the hard way.
    action.sa_handler = [](int) {
        if (last_signal != 0) _exit(static_cast<int>(Fault::interrupted));
    };
    action.sa_flags = SA_RESTART;
    sigaction(SIGALRM, &action, nullptr);
    action.sa_handler = [](int signal) {
        if (last_signal.exchange(signal) == 0) alarm(seconds_to_notice);
    };
    action.sa_flags = 0;
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, nullptr);
}

int take_interrupt() {
    return last_signal.exchange(0);
}

void throw_if_interrupted() {
    if (take_interrupt() != 0) throw Error(Fault::interrupted, "interrupted");
}

void pause_for(Clock::duration duration) {
    throw_if_interrupted();
    const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(duration).count();
    if (milliseconds > 0) poll(nullptr, 0, static_cast<int>(milliseconds));
    throw_if_interrupted();
}

std::int64_t unix_time() {
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

}  // namespace jsub
