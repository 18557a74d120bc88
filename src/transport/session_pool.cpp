#include "jsub/transport/session_pool.hpp"

#include <fmt/format.h>

#include "jsub/transport/waiting_shell.hpp"

namespace jsub::transport {
namespace {

// OpenSSH allows ten sessions on a connection, and one stays free for the user.
constexpr int all_slots = 9;
constexpr int slots_for_long_calls = 8;
constexpr int open_ended_tickets = 6;
constexpr auto silent_wait = std::chrono::seconds(10);

Fd try_any_lock(const Master& master, const std::string& kind, int count) {
    for (int number = 0; number < count; ++number) {
        if (Fd guard = master.try_lock_on(kind + std::to_string(number))) return guard;
    }
    return {};
}

}  // namespace

Fd try_spare_slot(const Master& master) {
    return try_any_lock(master, "", slots_for_long_calls);
}

SessionPool::SessionPool(const Target& target, const Sink& on_text) : target_(target), on_text_(on_text) {
    master(0);
}

Master& SessionPool::master(size_t number) {
    while (masters_.size() <= number) masters_.emplace_back(target_, on_text_, masters_.size());
    return masters_[number];
}

Slot SessionPool::take(Span span) {
    size_t number = first_usable_;
    Slot slot;
    while (span == Span::open_ended && !(slot.ticket = try_any_lock(master(number), "open", open_ended_tickets)))
        ++number;
    master(number).ensure_running();
    slot.master = &master(number);

    auto next_word = Clock::now() + silent_wait;
    while (!(slot.session = try_any_lock(*slot.master, "", span == Span::brief ? all_slots : slots_for_long_calls))) {
        dismiss_waiting_shell(*slot.master);
        if (Clock::now() > next_word) {
            on_text_(fmt::format("Waiting for a free ssh session; your other jsub commands use all that {} allows.\n",
                                 target_.host));
            next_word = Clock::time_point::max();
        }
        pause_for(std::chrono::milliseconds(10));
    }
    return slot;
}

void SessionPool::use_next_login() {
    int free = 0;
    for (int number = 0; number < open_ended_tickets; ++number)
        free += master(first_usable_).try_lock_on("open" + std::to_string(number)) ? 1 : 0;
    if (free < open_ended_tickets) ++first_usable_;
}

}  // namespace jsub::transport
