#include "jsub/ops/interactive/tunnel.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jsub/job/reference.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/outage.hpp"
#include "jsub/transport/socket.hpp"

namespace jsub::ops {
namespace {

constexpr int most_failed_steps = 5;

// The server says which port it took. A guess might hand the token to someone else's.
std::optional<Server> read_server(std::string_view text, const backend::LiveTask& task) {
    const auto facts = nlohmann::json::parse(text, nullptr, false);
    if (!facts.is_object()) return std::nullopt;
    Server server{facts.value<std::uint16_t>("port", 0), facts.value("token", "")};
    if (!server.token.empty()) return server;
    throw Error(Fault::failed, "your Jupyter settings have turned the token off, so other users could run code as you",
                fmt::format("Run `jsub cancel {}`, and remove that setting from ~/.jupyter on the cluster.", task.id));
}

}  // namespace

Fd open_local_port(std::uint16_t port, std::uint16_t usual) {
    Fd listener = transport::listen_on_loopback(port != 0 ? port : usual);
    if (!listener && port == 0) listener = transport::listen_on_loopback(0);
    if (!listener)
        throw Error(Fault::failed, fmt::format("cannot listen on port {} of this machine", port),
                    "Give another with --port, or leave that out.");
    return listener;
}

void run_tunnel(backend::Cluster& cluster, const backend::LiveTask& task, std::uint16_t port, const Fd& listener,
                const std::function<void(const Server&)>& on_ready) {
    Outage outage(cluster.events(), std::chrono::seconds(15));
    std::optional<std::string> announced;
    for (int failed_steps = 0;; pause_for(std::chrono::milliseconds(500))) {
        try {
            const auto ready = cluster.sessions().await(task, port == 0);
            if (!ready) return;
            const auto server = port == 0 ? read_server(ready->jupyter_server, task) : Server{port};
            if (!server) continue;
            const auto on_connected = [&] {
                outage.end();
                if (std::exchange(announced, server->token) != server->token) on_ready(*server);
            };
            const auto on_refused = [&] {
                cluster.events().note(
                    fmt::format("Nothing listens on port {} of the job's first node yet.", server->port));
            };
            const auto said = cluster.sessions().relay(task, server->port, listener, {on_connected, on_refused});
            failed_steps = said ? failed_steps + 1 : 0;
            if (failed_steps < most_failed_steps) continue;
            // The job's own record may say that it runs, long after its node was lost.
            if (find_jobs(cluster, {job::Id(task.id)}).jobs.front().ended()) return;
            throw Error(Fault::failed, fmt::format("cannot reach into job {}: {}", task.id, said.value_or("")),
                        "Try again in a while.");
        } catch (const Error& error) {
            outage.wait_to_retry(error);
        }
    }
}

}  // namespace jsub::ops
