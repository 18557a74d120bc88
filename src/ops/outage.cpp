#include "jsub/ops/outage.hpp"

#include <fmt/format.h>

namespace jsub::ops {

void Outage::wait_to_retry(const Error& error) {
    constexpr auto allowed = std::chrono::hours(12);
    if (!error.is_outage()) throw error;
    if (!began_) {
        began_ = Clock::now();
        events_.note(fmt::format("Trying again, since {}.", error.what()));
    }
    const auto lasted = Clock::now() - *began_;
    if (lasted > allowed) throw error;
    pause_for(std::clamp<Clock::duration>(lasted / 4, std::chrono::milliseconds(200), longest_pause_));
}

void Outage::end() {
    if (std::exchange(began_, std::nullopt)) events_.note("Connected again.");
}

}  // namespace jsub::ops
