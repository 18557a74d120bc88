#include "jsub/util/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace jsub {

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
    sockaddr_in address{};
    socklen_t size = sizeof address;
    getsockname(listener.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
}

Fd accept_connection(const Fd& listener) {
    Fd connection(accept(listener.get(), nullptr, nullptr));
    const int yes = 1;
    fcntl(connection.get(), F_SETFD, FD_CLOEXEC);
    setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
    fcntl(connection.get(), F_SETFL, O_NONBLOCK);
    return connection;
}

}  // namespace jsub
