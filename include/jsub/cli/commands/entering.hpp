#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/launching.hpp"

namespace jsub::cli {

/// A session on this process's own streams, which are used as pipes.
backend::SessionRequest piped_session();

/// Queues the job that provides the allocation for a session, and says so. For X11 it may be only staged.
backend::LiveTask allocate(Context& context, backend::Cluster& cluster, const std::string& path,
                           const LaunchOptions& launch, plan::Allocation allocation, backend::SessionRequest& session);

/// Whether a session is to get a terminal. That has one stream for all output, so a command whose errors are redirected
/// gets none. Nor does one in a shell's background, or under `timeout` in a script, which would be stopped.
bool has_terminal(const Context& context);

/// Runs the client of a session on this process's own streams.
int attach_session(const Context& context, const Command& client);

/// Acts as ssh's proxy to the job with that host name.
int serve_ssh_proxy(Context& context, const std::string& host);

}  // namespace jsub::cli
