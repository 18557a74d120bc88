#pragma once

#include "jsub/backend/events.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::ops {

/// Paces the tries of a long command while the cluster cannot be reached.
class Outage {
public:
    Outage(const backend::Events& events, Clock::duration longest_pause)
        : events_(events), longest_pause_(longest_pause) {}

    /// Pauses before the next try. Throws the error on if waiting cannot help, or has not for many hours.
    void wait_to_retry(const Error& error);
    /// A try has worked.
    void end();

private:
    const backend::Events& events_;
    Clock::duration longest_pause_;
    std::optional<Clock::time_point> began_;
};

}  // namespace jsub::ops
