#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/util/files.hpp"

namespace jsub::cli {

/// Says where the tunnel leads, keeps it open, and ends with the job's status. Port 0 is JupyterLab's.
int serve_tunnel(Context& context, backend::Cluster& cluster, const backend::LiveTask& task, std::uint16_t port,
                 const Fd& listener, bool opens);

}  // namespace jsub::cli
