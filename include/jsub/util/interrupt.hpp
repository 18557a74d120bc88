#pragma once

#include <chrono>

namespace jsub {

using Clock = std::chrono::steady_clock;

/// Turns Ctrl-C and TERM into an Error at the next wait, so that destructors run. Broken pipes become errors too.
void catch_interrupts();

/// The signal that has come since the last one was taken or thrown, or 0.
int take_interrupt();

/// Throws an `interrupted` Error if a signal has come since the last one was thrown.
void throw_if_interrupted();

/// Sleeps, unless interrupted.
void pause_for(Clock::duration duration);

/// Seconds since 1970.
std::int64_t unix_time();

}  // namespace jsub
