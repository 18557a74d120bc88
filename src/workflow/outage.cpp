#include "jsub/workflow/outage.hpp"

#include <fmt/format.h>

#include "jsub/remote/target.hpp"

namespace jsub::workflow {

void Outage::sit_out(const Error& error) {
    constexpr auto allowed = std::chrono::hours(12);
    if (!remote::is_outage(error)) throw error;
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

}  // namespace jsub::workflow
