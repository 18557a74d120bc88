#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/ops/setup/environments.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct EnvOptions {
    std::string name;
    Strings names;
};

void print_packages(Context& context, const std::vector<ops::Package>& packages) {
    Json list = Json::array();
    std::vector<Row> rows;
    for (const auto& [name, version, build] : packages) {
        list.push_back({{"name", name}, {"version", version}, {"build", build}});
        rows.push_back({{name}, {version}, {build}});
    }
    if (context.json) return context.terminal.print_json(list);
    context.terminal.print(
        format_table({{"NAME"}, {"VERSION"}, {"BUILD", Column::Kind::elastic}}, rows, context.terminal.out()));
}

void print_environments(Context& context, const std::vector<ops::EnvironmentEntry>& entries) {
    Json list = Json::array();
    std::vector<Row> rows;
    for (const auto& [name, key, path, built, description] : entries) {
        list.push_back({{"name", text_or_null(name)},
                        {"id", text_or_null(key)},
                        {"path", path},
                        {"built", moment_json(built)},
                        {"contents", text_or_null(description)}});
        rows.push_back({{name.empty() ? "-" : name},
                        {key.empty() ? "-" : key},
                        {key.empty() ? "not by jsub" : format_moment(built, unix_time())},
                        {key.empty() ? path : description}});
    }
    if (context.json) return context.terminal.print_json(list);
    if (rows.empty())
        return context.terminal.note(
            "No environments yet. `jsub submit` builds one for a job file that has `dependencies`.");
    context.terminal.print(
        format_table({{"NAME", Column::Kind::elastic}, {"ID"}, {"BUILT"}, {"CONTENTS", Column::Kind::elastic}}, rows,
                     context.terminal.out()));
}

int run_env_ls(Context& context, const EnvOptions& options) {
    backend::Cluster cluster = context.open_cluster();
    if (options.name.empty()) {
        print_environments(context, ops::list_environments(cluster));
    } else {
        print_packages(context, ops::list_packages(cluster, options.name));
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
