#include "jsub/ops/interactive/jupyter.hpp"

#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/cli/commands/tunnelling.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/interactive/tunnel.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/files.hpp"

namespace jsub::cli {
namespace {

constexpr std::uint16_t usual_jupyter_port = 8888;

struct JupyterOptions {
    std::string path = ".";
    std::uint16_t local_port = 0;
    bool no_browser = false;
    LaunchOptions launch;
};

int run_jupyter(Context& context, const JupyterOptions& options) {
    const plan::Overrides overrides = options.launch.read();
    const project::Project project = ops::load_interactive_project(options.path);
    const Fd listener = ops::open_local_port(options.local_port, usual_jupyter_port);
    backend::Cluster cluster = context.open_cluster();
    std::optional<backend::LiveTask> task = ops::find_jupyter(cluster, project.folder);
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

}  // namespace

void add_jupyter(CLI::App& app, Context& context) {
    auto [command, options] = add_command(
        app, context,
        {"jupyter", "Launch", "Open JupyterLab in the project's job", {"jsub jupyter -s gres=gpu:1 -s time=4:00:00"}},
        run_jupyter);
    bind_project(command, options.path);
    bind_settings(command, options.launch);
    command.add_option("-p,--port", options.local_port, "The port here; by default 8888, or a free one")
        ->type_name("PORT");
    command.add_flag("--no-browser", options.no_browser, "Only print the URL");
}

}  // namespace jsub::cli
