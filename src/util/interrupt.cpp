#include "jsub/util/interrupt.hpp"

#include <poll.h>

#include <atomic>
#include <csignal>

#include "jsub/util/error.hpp"

namespace jsub {
namespace {

std::atomic<int> last_signal = 0;

}  // namespace

void catch_interrupts() {
    struct sigaction action {};
    action.sa_handler = [](int signal) { last_signal = signal; };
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
