#include "jsub/transport/multiplexer.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/local/connect_pair.hpp>
#include <asio/local/stream_protocol.hpp>
#include <asio/post.hpp>
#include <asio/steady_timer.hpp>
#include <asio/write.hpp>
#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <functional>
#include <map>
#include <queue>

#include "jsub/transport/socket.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::transport {
namespace {

// bash cannot close half of a socket, so the server never learns that a client has finished sending.
constexpr auto half_closed_timeout = std::chrono::seconds(10);
constexpr size_t max_clients = 200;
constexpr size_t backlog_that_pauses = 1 << 20;

// Asio leaves its sockets open in child processes.
void close_on_exec(int descriptor) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

}  // namespace

// Once `run` has begun, other threads may call only `post` and `stop`, so nothing here needs a lock.
class Multiplexer::EventLoop {
public:
    explicit EventLoop(const Fd& listener) {
        // The listener outlives this loop, so Asio gets a copy to close.
        const int copy = fcntl(listener.get(), F_DUPFD_CLOEXEC, 0);
        if (copy < 0) throw_errno("cannot create a socket");
        acceptor_.assign(asio::ip::tcp::v4(), copy);
    }

    // Returns the end from which the stream to the node is read.
    Fd open_node_stream() {
        asio::local::stream_protocol::socket reader(context_);
        asio::local::connect_pair(node_, reader);
        close_on_exec(node_.native_handle());
        close_on_exec(reader.native_handle());
        return Fd(reader.release());
    }

    void run() {
        const auto until_stopped = asio::make_work_guard(context_);
        accept();
        context_.run();
    }

    void stop() { context_.stop(); }

    void post(std::string lines) {
        asio::post(context_, [this, lines = std::move(lines)] {
            for (const std::string_view line : records(lines)) handle_line(line);
        });
    }

private:
    struct Client {
        Client(int number, asio::ip::tcp::socket connection)
            : id(number), socket(std::move(connection)), idle_timer(socket.get_executor()) {}

        int id;
        asio::ip::tcp::socket socket;
        asio::steady_timer idle_timer;
        std::array<char, 1 << 17> input;
        /// Asio holds on to `writing`, so what comes meanwhile goes to `queued`.
        std::string writing;
        std::string queued;
        /// It has closed its sending side, and may still wait for an answer.
        bool is_half_closed = false;
        /// The node has been told to stop sending, until the client has caught up.
        bool is_paused = false;
        /// The node will send nothing more for it.
        bool has_ended = false;
    };
    using ClientPtr = std::shared_ptr<Client>;

    struct Message {
        std::string bytes;
        std::function<void()> on_sent;
    };

    // At the limit, new connections wait in the listener's queue.
    void accept() {
        is_full_ = clients_.size() >= max_clients;
        if (is_full_) return;
        acceptor_.async_accept([this](asio::error_code error, asio::ip::tcp::socket socket) {
            if (error) return accept();
            close_on_exec(socket.native_handle());
            if (is_from_another_user(socket.native_handle())) return accept();
            socket.set_option(asio::ip::tcp::no_delay(true), error);
            const auto client = std::make_shared<Client>(++last_id_, std::move(socket));
            clients_[client->id] = client;
            send_to_node(fmt::format("open {}\n", client->id), [this] { accept(); });
            read_from(client);
        });
    }

    // The next read waits until this one is sent, so that a slow link slows the client and fills no memory.
    void read_from(const ClientPtr& client) {
        client->socket.async_read_some(asio::buffer(client->input), [this, client](asio::error_code error,
                                                                                   size_t size) {
            if (!client->socket.is_open()) return;
            if (error == asio::error::eof) {
                client->is_half_closed = true;
                return restart_idle_timer(client);
            }
            if (error) return disconnect(*client);
            send_to_node(fmt::format("data {} {}\n{}", client->id, size, std::string_view(client->input.data(), size)),
                         [this, client] { read_from(client); });
        });
    }

    void handle_line(std::string_view line) {
        const auto parts = split(line, ' ', 3);
        const auto found = clients_.find(parts.size() > 1 ? parse_number<int>(parts[1]).value_or(0) : 0);
        if (found == clients_.end() || found->second->has_ended) return;
        const ClientPtr client = found->second;
        if (parts[0] == "data") {
            client->queued += decode_base64(parts.back());
        } else {
            client->has_ended = true;
        }
        if (client->writing.empty()) write_to(client);
        if (client->writing.size() + client->queued.size() > backlog_that_pauses) set_paused(*client, true);
    }

    void write_to(const ClientPtr& client) {
        client->writing = std::exchange(client->queued, {});
        if (client->writing.empty()) {
            if (client->has_ended) return disconnect(*client);
            set_paused(*client, false);
            return restart_idle_timer(client);
        }
        asio::async_write(client->socket, asio::buffer(client->writing),
                          [this, client](asio::error_code error, size_t) {
                              if (error || !client->socket.is_open()) return disconnect(*client);
                              write_to(client);
                          });
    }

    void set_paused(Client& client, bool is_paused) {
        if (std::exchange(client.is_paused, is_paused) != is_paused)
            send_to_node(fmt::format("{} {}\n", is_paused ? "pause" : "resume", client.id));
    }

    void restart_idle_timer(const ClientPtr& client) {
        if (!client->is_half_closed) return;
        client->idle_timer.expires_after(half_closed_timeout);
        client->idle_timer.async_wait([this, client](asio::error_code cancelled) {
            // A write in progress restarts the timer when it ends.
            if (!cancelled && client->writing.empty()) disconnect(*client);
        });
    }

    // The caller must hold a pointer to the client, since the map lets go of its own.
    void disconnect(Client& client) {
        if (clients_.erase(client.id) == 0) return;
        asio::error_code ignored;
        client.socket.close(ignored);
        client.idle_timer.cancel();
        send_to_node(fmt::format("close {}\n", client.id));
        if (is_full_) accept();
    }

    void send_to_node(std::string bytes, std::function<void()> on_sent = {}) {
        to_node_.push({std::move(bytes), std::move(on_sent)});
        if (to_node_.size() == 1) write_to_node();
    }

    void write_to_node() {
        asio::async_write(node_, asio::buffer(to_node_.front().bytes), [this](asio::error_code error, size_t) {
            if (error) return stop();
            const auto on_sent = std::move(to_node_.front().on_sent);
            to_node_.pop();
            if (!to_node_.empty()) write_to_node();
            if (on_sent) on_sent();
        });
    }

    asio::io_context context_;
    asio::ip::tcp::acceptor acceptor_{context_};
    asio::local::stream_protocol::socket node_{context_};
    std::queue<Message> to_node_;
    std::map<int, ClientPtr> clients_;
    int last_id_ = 0;
    bool is_full_ = false;
};

Multiplexer::Multiplexer(const Fd& listener) : loop_(std::make_unique<EventLoop>(listener)) {
    outgoing_ = loop_->open_node_stream();
}

Multiplexer::~Multiplexer() {
    loop_->stop();
    if (thread_.joinable()) thread_.join();
}

void Multiplexer::receive(std::string_view bytes) {
    partial_line_ += bytes;
    std::string lines = partial_line_.substr(0, partial_line_.rfind('\n') + 1);
    partial_line_.erase(0, lines.size());
    // The caller asks for these two as soon as this returns, so they cannot wait for the other thread.
    for (const std::string_view line : records(lines)) {
        if (line == "ready" && !is_ready()) thread_ = std::thread([this] { loop_->run(); });
        was_refused_ = was_refused_ || line.starts_with("refused ");
    }
    loop_->post(std::move(lines));
}

}  // namespace jsub::transport
