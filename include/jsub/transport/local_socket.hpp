#pragma once

#include <array>
#include <optional>

#include "jsub/util/files.hpp"
#include "jsub/util/process.hpp"

namespace jsub::transport {

/// Listens on a Unix socket, in place of any file of that name.
Fd listen_at(const fs::path& path);

/// Empty if nothing listens there.
Fd connect_to(const fs::path& path);

/// A short text and copies of a process's pipes, as one process passes them to another.
struct Handover {
    std::string text;
    Pipes pipes;
};

[[nodiscard]] bool send_handover(const Fd& socket, const std::string& text, const Pipes& pipes);

/// Nothing if the other end hangs up, or is silent for that long.
std::optional<Handover> receive_handover(const Fd& socket, Clock::duration timeout);

}  // namespace jsub::transport
