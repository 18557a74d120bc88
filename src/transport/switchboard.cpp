#include "jsub/transport/switchboard.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/socket.hpp"

namespace jsub::transport {
namespace {

// bash cannot close half of a socket, so the server never learns that a client has finished sending.
constexpr auto wait_for_last_answer = std::chrono::seconds(10);
constexpr size_t most_clients = 200;
constexpr size_t backlog_that_pauses = 1 << 20;

}  // namespace

Switchboard::Switchboard(const Fd& listener) : listener_(listener) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) throw_errno("cannot create a socket");
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    ours_ = Fd(ends[0]);
    theirs_ = Fd(ends[1]);
}

Switchboard::~Switchboard() {
    is_stopping_ = true;
    shutdown(ours_.get(), SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
}

void Switchboard::receive(std::string_view bytes) {
    unfinished_ += bytes;
    const size_t whole = unfinished_.rfind('\n') + 1;
    for (const std::string_view line : records(std::string_view(unfinished_).substr(0, whole))) take_line(line);
    unfinished_.erase(0, whole);
}

void Switchboard::take_line(std::string_view line) {
    if (line == "ready" && !is_ready()) thread_ = std::thread([this] { serve(); });
    const auto parts = split(line, ' ', 3);
    std::shared_ptr<Client> client;
    if (const std::lock_guard held(mutex_); parts.size() > 1) {
        const auto found = clients_.find(parse_number<int>(parts[1]).value_or(0));
        if (found != clients_.end()) client = found->second;
    }
    if (!client || client->is_over) return;
    was_refused_ = was_refused_ || parts[0] == "refused";
    client->last_heard = Clock::now();
    if (parts[0] == "data") {
        deliver(*client, decode_base64(parts.back()));
    } else {
        client->is_over = true;
    }
}

// Writes as much as the client takes without waiting, so that a slow one holds up no other. Returns what is left.
size_t Switchboard::deliver(Client& client, std::string_view more) {
    const std::lock_guard held(mutex_);
    client.unsent += more;
    if (client.unsent.empty()) return 0;
    const ssize_t count = write(client.socket.get(), client.unsent.data(), client.unsent.size());
    if (count < 0 && errno != EAGAIN) {
        client.is_over = true;
        client.unsent.clear();
    }
    client.unsent.erase(0, std::max<ssize_t>(count, 0));
    return client.unsent.size();
}

// Returns whether the connection goes on.
bool Switchboard::pass_on(int id, Client& client) const {
    std::array<char, 1 << 17> buffer;
    const ssize_t count = read(client.socket.get(), buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) return true;
    client.is_done = count == 0;
    client.last_heard = Clock::now();
    return count == 0 || (count > 0 && write_all(ours_.get(), fmt::format("data {} {}\n{}", id, count,
                                                                          std::string_view(buffer.data(), count))));
}

// Returns whether the connection goes on.
bool Switchboard::attend(int id, Client& client, bool can_read) {
    const bool was_over = client.is_over;
    const size_t backlog = deliver(client);
    if (backlog > 0) client.last_heard = Clock::now();
    const bool has_lapsed = client.is_done && Clock::now() - client.last_heard.load() > wait_for_last_answer;
    if (backlog == 0 && (was_over || has_lapsed)) return false;
    if (client.is_paused ? backlog == 0 : backlog > backlog_that_pauses) {
        client.is_paused = !client.is_paused;
        if (!write_all(ours_.get(), fmt::format("{} {}\n", client.is_paused ? "pause" : "resume", id))) return false;
    }
    return !can_read || pass_on(id, client);
}

void Switchboard::serve() {
    for (int last_id = 0; !is_stopping_;) {
        std::vector<pollfd> watched = {{clients_.size() < most_clients ? listener_.get() : -1, POLLIN, 0}};
        for (const auto& [id, client] : clients_) {
            const auto wanted =
                static_cast<short>((client->is_done ? 0 : POLLIN) | (deliver(*client) > 0 ? POLLOUT : 0));
            watched.push_back({wanted == 0 ? -1 : client->socket.get(), wanted, 0});
        }
        poll(watched.data(), watched.size(), 100);

        auto events = watched.begin() + 1;
        for (auto entry = clients_.begin(); entry != clients_.end(); ++events) {
            if (attend(entry->first, *entry->second, (events->revents & ~POLLOUT) != 0)) {
                ++entry;
                continue;
            }
            if (!write_all(ours_.get(), fmt::format("close {}\n", entry->first))) return;
            const std::lock_guard held(mutex_);
            entry = clients_.erase(entry);
        }
        if (Fd socket = watched.front().revents != 0 ? accept_connection(listener_) : Fd();
            socket && !is_from_another_user(socket)) {
            const auto client = std::make_shared<Client>();
            client->socket = std::move(socket);
            std::unique_lock held(mutex_);
            clients_[++last_id] = client;
            held.unlock();
            if (!write_all(ours_.get(), fmt::format("open {}\n", last_id))) return;
        }
    }
}

}  // namespace jsub::transport
