#pragma once

#include <future>

#include "jsub/transport/connection.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::transport {

/// Runs a script in a session of its own, and sends it a line at each interval for as long as this object lives.
/// It starts after a second, so that a server with one session to give keeps that for the caller.
class Heartbeat {
public:
    Heartbeat(Connection& connection, const Request& request, Clock::duration interval);
    Heartbeat(const Heartbeat&) = delete;
    Heartbeat& operator=(const Heartbeat&) = delete;
    ~Heartbeat() { stop_.set_value(); }

private:
    std::promise<void> stop_;
    std::future<void> beating_;
};

}  // namespace jsub::transport
