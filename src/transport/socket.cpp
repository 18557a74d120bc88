#include "jsub/transport/socket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace jsub::transport {
namespace {

std::uint16_t local_port(int socket) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
}

}  // namespace

Fd listen_on_loopback(std::uint16_t port) {
    Fd listener(socket(AF_INET, SOCK_STREAM, 0));
    const int yes = 1;
    fcntl(listener.get(), F_SETFD, FD_CLOEXEC);
    setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons(port);
    const bool listens = bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                         listen(listener.get(), SOMAXCONN) == 0;
    return listens ? std::move(listener) : Fd();
}

std::uint16_t port_of(const Fd& listener) {
    return local_port(listener.get());
}

bool is_from_another_user(int connection) {
    sockaddr_in peer{};
    socklen_t size = sizeof peer;
    if (getpeername(connection, reinterpret_cast<sockaddr*>(&peer), &size) != 0) return true;
    const std::string from = fmt::format("{:08X}:{:04X}", peer.sin_addr.s_addr, ntohs(peer.sin_port));
    const std::string to = fmt::format("{:08X}:{:04X}", htonl(INADDR_LOOPBACK), local_port(connection));

    // A client with an IPv6 socket has the same addresses, behind a prefix. A closed socket has no inode and no owner.
    const std::string table = read_file("/proc/net/tcp").value_or("") + read_file("/proc/net/tcp6").value_or("");
    for (const std::string_view row : records(table)) {
        const Strings fields = contains(row, from) ? words(row) : Strings{};
        if (fields.size() < 10 || !fields[1].ends_with(from) || !fields[2].ends_with(to)) continue;
        return fields[9] == "0" || (fields[7] != "0" && fields[7] != std::to_string(geteuid()));
    }
    // Under WSL, the user's browser runs outside this kernel.
    return contains(table, to) && !environment_variable("WSL_DISTRO_NAME");
}

}  // namespace jsub::transport
