#include "jsub/workflow/switchboard.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/socket.hpp"

namespace jsub::workflow {
namespace {

// bash cannot close half of a socket, so the server never learns that a client has finished sending.
constexpr auto wait_for_last_answer = std::chrono::seconds(10);
constexpr size_t most_clients = 200;

// Unlike `write_all`, this gives up when the socket's time-out passes.
bool send_all(const Fd& socket, std::string_view bytes) {
    for (ssize_t count = 0; !bytes.empty() && count >= 0; bytes.remove_prefix(std::max<ssize_t>(count, 0)))
        count = write(socket.get(), bytes.data(), bytes.size());
    return bytes.empty();
}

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
    if (parts[0] == "data" && send_all(client->socket, decode_base64(parts.back()))) return;
    client->is_over = true;
    shutdown(client->socket.get(), SHUT_WR);
}

// Returns whether the connection goes on.
bool Switchboard::pass_on(int id, Client& client) const {
    std::array<char, 1 << 17> buffer;
    const ssize_t count = read(client.socket.get(), buffer.data(), buffer.size());
    client.is_done = count == 0;
    client.last_heard = Clock::now();
    return count == 0 || (count > 0 && write_all(ours_.get(), fmt::format("data {} {}\n{}", id, count,
                                                                          std::string_view(buffer.data(), count))));
}

void Switchboard::serve() {
    for (int last_id = 0; !is_stopping_;) {
        std::vector<pollfd> watched = {{clients_.size() < most_clients ? listener_.get() : -1, POLLIN, 0}};
        for (const auto& [id, client] : clients_)
            watched.push_back({client->is_done ? -1 : client->socket.get(), POLLIN, 0});
        poll(watched.data(), watched.size(), 100);

        auto events = watched.begin() + 1;
        for (auto entry = clients_.begin(); entry != clients_.end(); ++events) {
            Client& client = *entry->second;
            const bool has_lapsed = client.is_done && Clock::now() - client.last_heard.load() > wait_for_last_answer;
            if (!client.is_over && !has_lapsed && (events->revents == 0 || pass_on(entry->first, client))) {
                ++entry;
                continue;
            }
            if (!write_all(ours_.get(), fmt::format("close {}\n", entry->first))) return;
            const std::lock_guard held(mutex_);
            entry = clients_.erase(entry);
        }
        if (Fd socket = watched.front().revents != 0 ? accept_connection(listener_) : Fd()) {
            const auto client = std::make_shared<Client>();
            client->socket = std::move(socket);
            std::unique_lock held(mutex_);
            clients_[++last_id] = client;
            held.unlock();
            if (!write_all(ours_.get(), fmt::format("open {}\n", last_id))) return;
        }
    }
}

}  // namespace jsub::workflow
