#pragma once

#include <cstdint>

#include "jsub/util/files.hpp"

namespace jsub {

/// Listens on 127.0.0.1, on any free port if `port` is 0. Empty, with errno set, if the port is taken.
Fd listen_on_loopback(std::uint16_t port);

std::uint16_t port_of(const Fd& listener);

/// The next connection, or nothing. Reads and writes on it never wait.
Fd accept_connection(const Fd& listener);

/// Whether an accepted connection comes from another user of this machine, root aside. Only Linux tells.
bool is_from_another_user(const Fd& connection);

}  // namespace jsub
