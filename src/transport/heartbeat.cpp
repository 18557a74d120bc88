#include "jsub/transport/heartbeat.hpp"

#include "jsub/util/hash.hpp"

namespace jsub::transport {

Heartbeat::Heartbeat(Connection& connection, const Request& request, Clock::duration interval) {
    const auto beat = [interval](const SessionCommand& start, std::string text, std::future<void> stopped) {
        if (stopped.wait_for(std::chrono::seconds(1)) == std::future_status::ready) return;
        Process session(start.command);
        const Fd input = session.take_input();
        while (write_all(input.get(), text) && stopped.wait_for(interval) == std::future_status::timeout) text = "\n";
    };
    beating_ = std::async(std::launch::async, beat, connection.command(loader_command(request.shell), Span::open_ended),
                          loader_input(request, random_hex(24)), stop_.get_future());
}

}  // namespace jsub::transport
