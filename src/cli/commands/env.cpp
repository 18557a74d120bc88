#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/views/environments.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/ops/setup/environments.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct EnvOptions {
    std::string name;
    Strings names;
};

int run_env_ls(Context& context, const EnvOptions& options) {
    backend::Cluster cluster = context.open_cluster();
    Terminal& terminal = context.terminal;
    if (!options.name.empty()) {
        const auto packages = cluster.environments().list_packages(options.name);
        terminal.print(context.json ? packages_json(packages) : packages_table(packages, terminal.out()));
    } else if (const auto entries = cluster.environments().list(); context.json || !entries.empty()) {
        terminal.print(context.json ? environments_json(entries) : environments_table(entries, terminal.out()));
    } else {
        terminal.note("No environments yet. `jsub submit` builds one for a job file that has `dependencies`.");
    }
    return 0;
}

int run_env_rm(Context& context, const EnvOptions& options) {
    if (options.names.empty())
        throw Error(Fault::usage, "env rm needs to be told which environment",
                    "`jsub env ls` lists their names and ids.");
    backend::Cluster cluster = context.open_cluster();
    for (const std::string& name : options.names) {
        const auto kept_as = ops::remove_environment(cluster, name);
        context.terminal.print_line(
            printable(kept_as ? fmt::format("Removed the name {}; the build stays as {}.", name, *kept_as)
                              : fmt::format("Removed {}.", name)));
    }
    return 0;
}

}  // namespace

void add_env(CLI::App& app, Context& context) {
    CLI::App& command = add_command(app, context,
                                    {"env",
                                     "Environments",
                                     "List and remove the cluster's environments and images",
                                     {"jsub env ls", "jsub env rm torch-env"}},
                                    run_env_ls)
                            .first;

    auto [ls, to_list] = add_command(
        command, context,
        {"ls", "Commands", "List environments, or the packages in one", {"jsub env ls", "jsub env ls -n torch-env"}},
        run_env_ls);
    ls.alias("list");
    ls.add_option("NAME,-n,--name,--env", to_list.name, "Show this environment's packages")->type_name("NAME");

    auto [rm, to_remove] = add_command(
        command, context,
        {"rm", "Commands", "Remove what jsub built, unless a live job uses it", {"jsub env rm torch-env"}, false},
        run_env_rm);
    rm.add_option("NAME,-n,--name,--env", to_remove.names, "A name or id from `jsub env ls`");
}

}  // namespace jsub::cli
