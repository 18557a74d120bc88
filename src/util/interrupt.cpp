#include "jsub/util/interrupt.hpp"

#include <poll.h>

#include <atomic>
#include <csignal>

#include "jsub/util/error.hpp"

namespace jsub {
namespace {

std::atomic<bool> interrupt_came = false;

}  // namespace

void catch_interrupts() {
    struct sigaction action {};
    action.sa_handler = [](int) { interrupt_came = true; };
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
    action.sa_handler = SIG_IGN;
    sigaction(SIGPIPE, &action, nullptr);
}

void throw_if_interrupted() {
    if (interrupt_came.exchange(false)) throw Error(Fault::interrupted, "interrupted");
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
