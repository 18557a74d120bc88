#pragma once

#include "jsub/transport/target.hpp"

namespace jsub::transport {

/// The argument with which jsub runs itself as the keeper: the process on the laptop that holds the waiting shell's ssh
/// session open, and lends its pipes to one command at a time.
inline const std::string keeper_command = "--keep-shell";

/// Starts the keeper in the background. It ends at once if the target has one.
void start_keeper(const Target& target);

/// The keeper's own work. It lasts until the shell has been idle or alive for too long, has died, or is not given back.
int run_keeper();

}  // namespace jsub::transport
