#include "jsub/workflow/tunnel.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jsub/util/display.hpp"
#include "jsub/util/socket.hpp"
#include "jsub/workflow/outage.hpp"
#include "jsub/workflow/switchboard.hpp"

namespace jsub::workflow {
namespace {

constexpr int most_failed_steps = 5;

// The server says which port it took. A guess might hand the token to someone else's.
std::optional<Server> read_server(std::string_view text, const LiveTask& task) {
    const auto facts = nlohmann::json::parse(text, nullptr, false);
    if (!facts.is_object()) return std::nullopt;
    Server server{facts.value<std::uint16_t>("port", 0), facts.value("token", "")};
    if (!server.token.empty()) return server;
    throw Error(Fault::failed, "your Jupyter settings have turned the token off, so other users could run code as you",
                fmt::format("Run `jsub cancel {}`, and remove that setting from ~/.jupyter on the cluster.", task.id));
}

// Returns what srun said, if it never got as far as the node.
std::optional<std::string> relay(Cluster& cluster, const LiveTask& task, const Server& server, const Fd& listener,
                                 const std::function<void()>& on_ready) {
    Multiplexer board(listener);
    remote::Request request = task.request({"relay"});
    request.inputs["port"] = std::to_string(server.port);
    request.hold_input = true;
    request.span = remote::Span::open_ended;
    request.forward_from = board.outgoing();
    request.patience = std::chrono::seconds(30);
    request.on_stream = [&](const std::string&, std::string_view bytes) {
        const bool was_ready = board.is_ready();
        const bool was_refused = board.was_refused();
        board.receive(bytes);
        if (board.is_ready() && !was_ready) on_ready();
        if (board.was_refused() && !was_refused)
            cluster.events().note(fmt::format("Nothing listens on port {} of the job's first node yet.", server.port));
    };
    const remote::Reply reply = cluster.call_plainly(request);
    return board.is_ready() ? std::nullopt : std::optional(last_lines(reply["stderr"]));
}

}  // namespace

Fd open_local_port(std::uint16_t port, std::uint16_t usual) {
    Fd listener = listen_on_loopback(port != 0 ? port : usual);
    if (!listener && port == 0) listener = listen_on_loopback(0);
    if (!listener)
        throw Error(Fault::failed, fmt::format("cannot listen on port {} of this machine", port),
                    "Give another with --port, or leave that out.");
    return listener;
}

void run_tunnel(Cluster& cluster, const LiveTask& task, std::uint16_t port, const Fd& listener,
                const std::function<void(const Server&)>& on_ready) {
    Outage outage(cluster.events(), std::chrono::seconds(15));
    std::optional<std::string> announced;
    for (int failed_steps = 0;; pause_for(std::chrono::milliseconds(500))) {
        try {
            const auto reply = await_task(cluster, task, port == 0);
            if (!reply) return;
            const auto server = port == 0 ? read_server((*reply)["jupyter"], task) : Server{port};
            if (!server) continue;
            const auto said = relay(cluster, task, *server, listener, [&] {
                outage.end();
                if (std::exchange(announced, server->token) != server->token) on_ready(*server);
            });
            failed_steps = said ? failed_steps + 1 : 0;
            if (failed_steps < most_failed_steps) continue;
            // The job's own record may say that it runs, long after its node was lost.
            if (find_jobs(cluster, {task.id}).jobs.front().ended()) return;
            throw Error(Fault::failed, fmt::format("cannot reach into job {}: {}", task.id, said.value_or("")),
                        "Try again in a while.");
        } catch (const Error& error) {
            outage.sit_out(error);
        }
    }
}

}  // namespace jsub::workflow
