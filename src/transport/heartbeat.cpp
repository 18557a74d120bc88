#include "jsub/transport/heartbeat.hpp"

#include "jsub/util/hash.hpp"

namespace jsub::transport {

Heartbeat::Heartbeat(Connection& connection, const Request& request, Clock::duration interval) {
    const auto beat = [interval](const SessionCommand& start, const std::string& script, std::future<void> stopped) {
        // The second try is for a server that had no session left beside the waiting shell's.
        for (int tries = 0; tries < 2 && stopped.wait_for(std::chrono::seconds(1)) == std::future_status::timeout;
             ++tries) {
            Process session(start.command);
            const Fd input = session.take_input();
            for (std::string_view text = script; write_all(input.get(), text); text = "\n") {
                if (stopped.wait_for(interval) == std::future_status::ready) return;
            }
            if (start.slot.master != nullptr) dismiss_waiting_shell(*start.slot.master);
        }
    };
    beating_ = std::async(std::launch::async, beat, connection.command(loader_command(request.shell), Span::open_ended),
                          loader_input(request, random_hex(24)), stop_.get_future());
}

}  // namespace jsub::transport
