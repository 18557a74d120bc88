#pragma once

#include <deque>

#include "jsub/transport/master.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::transport {

/// The right to one session on a master, for as long as this object lives.
struct Slot {
    const Master* master = nullptr;
    Fd session = {};
    Fd ticket = {};
};

/// A session on that master for what can do without one, if brief calls can spare it.
Fd try_spare_slot(const Master& master);

/// Shares the few sessions that a server allows among all of the user's jsub commands.
/// Brief calls always find a session. Sessions with no end in sight go to a further login once the first has its fill.
class SessionPool {
public:
    SessionPool(const Target& target, const Sink& on_text);

    /// Logs in if it must, and waits for a free session.
    Slot take(Span span);

    /// The server has refused a session. If open-ended ones are in the way, later slots are on the next login.
    void use_next_login();

    Master& first() { return masters_.front(); }
    [[nodiscard]] const Master& first() const { return masters_.front(); }

private:
    Master& master(size_t number);

    Target target_;
    Sink on_text_;
    std::deque<Master> masters_;
    size_t first_usable_ = 0;
};

}  // namespace jsub::transport
