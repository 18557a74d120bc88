#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

/// A server on the loopback of a job's first node.
struct Server {
    std::uint16_t port = 0;
    /// Of JupyterLab.
    std::string token = {};
};

/// Listens on `port` if one is given. Otherwise on `usual`, or else on a free one.
Fd open_local_port(std::uint16_t port, std::uint16_t usual);

/// Carries the listener's connections to the job until that ends, and rides out a lost link.
/// Port 0 stands for the job's JupyterLab. `on_ready` is called when connections first get through.
void run_tunnel(backend::Cluster& cluster, const backend::LiveTask& task, std::uint16_t port, const Fd& listener,
                const std::function<void(const Server&)>& on_ready);

}  // namespace jsub::ops
