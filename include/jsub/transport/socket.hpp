#pragma once

#include <cstdint>

#include "jsub/util/files.hpp"

namespace jsub::transport {

/// Listens on 127.0.0.1, on any free port if `port` is 0. Empty, with errno set, if the port is taken.
Fd listen_on_loopback(std::uint16_t port);

std::uint16_t port_of(const Fd& listener);

/// Whether an accepted connection comes from another user of this machine, other than root. Only Linux tells.
bool is_from_another_user(int connection);

}  // namespace jsub::transport
