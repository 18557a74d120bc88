#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "jsub/util/files.hpp"

namespace jsub::transport {

/// The laptop's end of `relay.sh`: turns a listener's connections into one stream to the node, and back.
class Multiplexer {
public:
    explicit Multiplexer(const Fd& listener);
    Multiplexer(const Multiplexer&) = delete;
    Multiplexer& operator=(const Multiplexer&) = delete;
    ~Multiplexer();

    /// What is to go to the node can be read from here.
    [[nodiscard]] int outgoing() const { return outgoing_.get(); }
    /// Takes what comes from the node. Connections are accepted only once it has said that it is ready.
    void receive(std::string_view bytes);

    [[nodiscard]] bool is_ready() const { return thread_.joinable(); }
    /// Whether the node has refused a connection.
    [[nodiscard]] bool was_refused() const { return was_refused_; }

private:
    class EventLoop;

    Fd outgoing_;
    std::string partial_line_;
    bool was_refused_ = false;
    std::unique_ptr<EventLoop> loop_;
    std::thread thread_;
};

}  // namespace jsub::transport
