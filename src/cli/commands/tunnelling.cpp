#include "jsub/cli/commands/tunnelling.hpp"

#include <fmt/format.h>

#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/ops/interactive/jupyter.hpp"
#include "jsub/ops/interactive/tunnel.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/transport/socket.hpp"
#include "jsub/util/url.hpp"

namespace jsub::cli {

int serve_tunnel(Context& context, backend::Cluster& cluster, const backend::LiveTask& task, std::uint16_t port,
                 const Fd& listener, bool opens) {
    Terminal& terminal = context.terminal;
    bool was_ready = false;
    const auto announce = [&](const ops::Server& server) {
        const std::string url = fmt::format("http://127.0.0.1:{}/{}", transport::port_of(listener),
                                            port == 0 ? "lab?token=" + url_escape(server.token) : "");
        was_ready = true;
        if (context.json) {
            terminal.print(tunnel_json(task.id, url, transport::port_of(listener), server.port));
        } else {
            terminal.print_line(url);
        }
        terminal.note(
            fmt::format("That leads to port {} of job {}. Ctrl-C closes the tunnel, and leaves the job running.",
                        server.port, task.id));
        if (opens) ops::open_in_browser(url);
    };
    try {
        ops::run_tunnel(cluster, task, port, listener, announce);
    } catch (const Error& error) {
        if (error.fault() != Fault::interrupted) throw;
        terminal.note(fmt::format(
            "\nDetached; the job goes on. The same command returns to it, and `jsub cancel {}` stops it.", task.id));
        throw;
    }
    if (!was_ready) return std::max(report_early_end(context, cluster, task.id), 1);
    return exit_status_of(follow(context, cluster, ops::find_jobs(cluster, {job::Id(task.id)}), false));
}

}  // namespace jsub::cli
