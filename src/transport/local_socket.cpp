#include "jsub/transport/local_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "jsub/util/error.hpp"

namespace jsub::transport {
namespace {

using Descriptors = std::array<int, 3>;

constexpr size_t longest_handover_text = 4096;

Fd closed_on_exec(int descriptor) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    return Fd(descriptor);
}

// `attach` is connect or bind.
Fd open_local_socket(const fs::path& path, int (*attach)(int, const sockaddr*, socklen_t)) {
    Fd opened = closed_on_exec(socket(AF_UNIX, SOCK_STREAM, 0));
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    path.native().copy(address.sun_path, sizeof address.sun_path - 1);
    return attach(opened.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ? std::move(opened)
                                                                                                  : Fd();
}

// What sendmsg and recvmsg take, with room for the descriptors.
class Envelope {
public:
    explicit Envelope(std::string& text) : bytes_{text.data(), text.size()} {
        header_.msg_iov = &bytes_;
        header_.msg_iovlen = 1;
        header_.msg_control = control_.data();
        header_.msg_controllen = CMSG_SPACE(sizeof(Descriptors));
    }
    Envelope(const Envelope&) = delete;
    Envelope& operator=(const Envelope&) = delete;

    msghdr* header() { return &header_; }

private:
    iovec bytes_;
    alignas(cmsghdr) std::array<char, 64> control_{};
    msghdr header_{};
};

}  // namespace

Fd listen_at(const fs::path& path) {
    unlink(path.c_str());
    Fd listener = open_local_socket(path, bind);
    if (!listener || listen(listener.get(), SOMAXCONN) != 0) throw_errno("cannot listen at " + path.string());
    return listener;
}

Fd connect_to(const fs::path& path) {
    return open_local_socket(path, connect);
}

bool send_handover(const Fd& socket, const std::string& text, const Pipes& pipes) {
    std::string bytes = text.substr(0, longest_handover_text);
    Envelope envelope(bytes);
    cmsghdr* rights = CMSG_FIRSTHDR(envelope.header());
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(Descriptors));
    std::memcpy(CMSG_DATA(rights), pipes.descriptors().data(), sizeof(Descriptors));
    return sendmsg(socket.get(), envelope.header(), 0) == std::ssize(bytes);
}

std::optional<Handover> receive_handover(const Fd& socket, Clock::duration timeout) {
    pollfd readable{socket.get(), POLLIN, 0};
    if (!wait_until_ready({&readable, 1}, timeout)) return std::nullopt;
    std::string text(longest_handover_text, '\0');
    Envelope envelope(text);
    const ssize_t count = recvmsg(socket.get(), envelope.header(), 0);
    const cmsghdr* rights = count > 0 ? CMSG_FIRSTHDR(envelope.header()) : nullptr;
    if (rights == nullptr || rights->cmsg_len != CMSG_LEN(sizeof(Descriptors))) return std::nullopt;
    Descriptors ends{};
    std::memcpy(ends.data(), CMSG_DATA(rights), sizeof ends);
    text.resize(static_cast<size_t>(count));
    return Handover{std::move(text), {closed_on_exec(ends[0]), closed_on_exec(ends[1]), closed_on_exec(ends[2])}};
}

}  // namespace jsub::transport
