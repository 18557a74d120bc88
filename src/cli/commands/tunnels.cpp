#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/ops/interactive/jupyter.hpp"
#include "jsub/ops/interactive/tunnel.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/http.hpp"
#include "jsub/util/socket.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

constexpr std::uint16_t usual_jupyter_port = 8888;

struct TunnelOptions {
    std::string path = ".";
    /// `[ID] PORT`
    Strings target;
    Strings ids;
    std::uint16_t local_port = 0;
    bool no_browser = false;
    LaunchOptions launch;
};

// Port 0 is JupyterLab's. Ends with the job's status.
int serve_tunnel(Context& context, backend::Cluster& cluster, const ops::LiveTask& task, std::uint16_t port,
                 const Fd& listener, bool opens) {
    Terminal& terminal = context.terminal;
    bool was_ready = false;
    const auto announce = [&](const ops::Server& server) {
        const std::string url = fmt::format("http://127.0.0.1:{}/{}", port_of(listener),
                                            port == 0 ? "lab?token=" + url_escape(server.token) : "");
        was_ready = true;
        if (context.json) {
            terminal.print_json(
                {{"id", task.id}, {"url", url}, {"port", port_of(listener)}, {"job_port", server.port}});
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
    return exit_status_of(follow(context, cluster, ops::find_jobs(cluster, {task.id}), false));
}

int run_jupyter(Context& context, const TunnelOptions& options) {
    const plan::Overrides overrides = options.launch.read();
    const project::Project project = ops::load_interactive_project(options.path);
    const Fd listener = ops::open_local_port(options.local_port, usual_jupyter_port);
    backend::Cluster cluster = context.open_cluster();
    std::optional<ops::LiveTask> task = ops::find_jupyter(cluster, project.folder);
    if (task) {
        context.terminal.note(fmt::format(
            "Returning to job {0}, with the code and resources that it has. `jsub cancel {0}` makes way for a new one.",
            task->id));
    } else {
        task = ops::live_task_of(ops::submit_jupyter(cluster, project, overrides));
        context.terminal.note(fmt::format("Queued JupyterLab as job {} on {}. Notebooks are kept in {}.", task->id,
                                          cluster.profile().name, cluster.profile().user_folder()));
    }
    const bool opens = !options.no_browser && (context.terminal.out().is_terminal() || environment_variable("BROWSER"));
    return serve_tunnel(context, cluster, *task, 0, listener, opens);
}

int run_forward(Context& context, const TunnelOptions& options) {
    const std::uint16_t port = parse_number<std::uint16_t>(options.target.back()).value_or(0);
    if (port == 0)
        throw Error(Fault::usage, fmt::format("'{}' is not a port", options.target.back()),
                    "Give a number from 1 to 65535, as in `jsub forward 812 6006`.");
    Strings ids = options.ids;
    ids.insert(ids.end(), options.target.begin(), options.target.end() - 1);
    backend::Cluster cluster = context.open_cluster_of(ids);
    const Fd listener = ops::open_local_port(options.local_port, port);
    return serve_tunnel(context, cluster, ops::find_live_task(cluster, ids), port, listener, false);
}

}  // namespace

void add_tunnels(CLI::App& app, Context& context) {
    auto [jupyter, notebook] = add_command(
        app, context,
        {"jupyter", "Launch", "Open JupyterLab in the project's job", {"jsub jupyter -s gres=gpu:1 -s time=4:00:00"}},
        run_jupyter);
    bind_project(jupyter, notebook.path);
    bind_settings(jupyter, notebook.launch);
    jupyter.add_option("-p,--port", notebook.local_port, "The port here; by default 8888, or a free one")
        ->type_name("PORT");
    jupyter.add_flag("--no-browser", notebook.no_browser, "Only print the URL");

    auto [forward, tunnel] = add_command(app, context,
                                         {"forward",
                                          "Launch",
                                          "Reach a port of a running job from here",
                                          {"jsub forward 6006", "jsub forward 812 8000 --port 9000"}},
                                         run_forward);
    forward.add_option("PORT", tunnel.target, "The port on the job's first node. A job's id may come before it")
        ->type_name("ID")
        ->required();
    forward.add_option("-j,--job", tunnel.ids, "By default, the latest job from this folder")
        ->type_name("ID")
        ->allow_extra_args(false);
    forward.add_option("-p,--port", tunnel.local_port, "The port here; by default the same, or a free one")
        ->type_name("PORT");
}

}  // namespace jsub::cli
