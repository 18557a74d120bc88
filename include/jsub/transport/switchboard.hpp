#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "jsub/util/files.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::transport {

/// The laptop's end of `relay.sh`: turns a listener's connections into one stream to the node, and back.
class Switchboard {
public:
    explicit Switchboard(const Fd& listener);
    Switchboard(const Switchboard&) = delete;
    Switchboard& operator=(const Switchboard&) = delete;
    ~Switchboard();

    /// What is to go to the node can be read from here.
    [[nodiscard]] int outgoing() const { return theirs_.get(); }
    /// Takes what comes from the node. Connections are accepted only once it has said that it is ready.
    void receive(std::string_view bytes);

    [[nodiscard]] bool is_ready() const { return thread_.joinable(); }
    /// Whether the node has refused a connection.
    [[nodiscard]] bool was_refused() const { return was_refused_; }

private:
    struct Client {
        Fd socket;
        /// It has closed its sending side, and may still wait for an answer.
        bool is_done = false;
        /// The node has been told to hold back, until the client has caught up.
        bool is_paused = false;
        std::string unsent;
        /// Nothing more will come for it.
        std::atomic<bool> is_over = false;
        std::atomic<Clock::time_point> last_heard = Clock::now();
    };

    void take_line(std::string_view line);
    void serve();
    size_t deliver(Client& client, std::string_view more = {});
    bool pass_on(int id, Client& client) const;
    bool attend(int id, Client& client, bool can_read);

    const Fd& listener_;
    Fd ours_;
    Fd theirs_;
    std::string unfinished_;
    bool was_refused_ = false;
    /// Guards each client's `unsent`, and the map. Only `serve` changes that, so it reads it without.
    std::mutex mutex_;
    std::map<int, std::shared_ptr<Client>> clients_;
    std::atomic<bool> is_stopping_ = false;
    std::thread thread_;
};

}  // namespace jsub::transport
