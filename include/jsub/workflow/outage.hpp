#pragma once

#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/workflow/events.hpp"

namespace jsub::workflow {

/// Paces the tries of a long command while the cluster cannot be reached.
class Outage {
public:
    Outage(const Events& events, Clock::duration longest_pause) : events_(events), longest_pause_(longest_pause) {}

    /// Pauses before the next try. Throws the error on if waiting cannot help, or has not for many hours.
    void sit_out(const Error& error);
    /// A try has worked.
    void end();

private:
    const Events& events_;
    Clock::duration longest_pause_;
    std::optional<Clock::time_point> began_;
};

}  // namespace jsub::workflow
