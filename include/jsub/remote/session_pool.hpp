#pragma once

#include <deque>

#include "jsub/remote/master.hpp"
#include "jsub/remote/request.hpp"

namespace jsub::remote {

/// The right to one session on a master, for as long as this object lives.
struct Slot {
    const Master* master = nullptr;
    Fd session = {};
    Fd ticket = {};
};

/// Shares the few sessions that a server allows among all of the user's jsub commands.
/// Brief calls always find room. Sessions with no end in sight go to a further login once the first has its fill.
class SessionPool {
public:
    SessionPool(const Target& target, const Sink& on_text);

    /// Logs in if it must, and waits for room.
    Slot take(Span span);

    /// The server has refused a session. If open-ended ones are in the way, later slots are on the next login.
    void make_room();

    Master& first() { return masters_.front(); }
    [[nodiscard]] const Master& first() const { return masters_.front(); }

private:
    Master& master(size_t number);

    Target target_;
    Sink on_text_;
    std::deque<Master> masters_;
    size_t first_with_room_ = 0;
};

}  // namespace jsub::remote
