#include "jsub/job/state.hpp"

#include <algorithm>
#include <array>

namespace jsub::job {
namespace {

constexpr std::array<std::string_view, State::other> state_names = {
    "UNKNOWN", "PENDING",       "RUNNING",   "COMPLETING", "REQUEUED",  "COMPLETED", "FAILED", "CANCELLED",
    "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "PREEMPTED",  "BOOT_FAIL", "DEADLINE",  "REVOKED"};

}  // namespace

State State::parse(std::string_view name) {
    State state(static_cast<Kind>(std::ranges::find(state_names, name) - state_names.begin()));
    if (state.kind_ == other) state.other_name_ = name;
    return state;
}

std::string State::name() const {
    return kind_ == other ? other_name_ : std::string(state_names.at(kind_));
}

}  // namespace jsub::job
