#pragma once

#include "jsub/util/process.hpp"

namespace jsub::cli {

/// Turns Ctrl-C and TERM into an Error at the next wait, so that destructors run. Broken pipes become errors too.
void catch_signals();

/// Runs a command on this process's own streams, and gives its exit status. The terminal's signals are the command's.
int run_attached(const Command& command);

}  // namespace jsub::cli
