#include "jsub/cli/command.hpp"

#include "jsub/workflow/setup.hpp"

namespace jsub::cli {

workflow::Cluster Context::open_cluster() {
    return {workflow::ready_profile(cluster_name, terminal.events()), terminal.events()};
}

CLI::App& add_bare_command(CLI::App& parent, Context& context, const Help& help) {
    CLI::App& command = *parent.add_subcommand(help.name, help.summary);
    command.group(help.group);
    command.footer("Examples:\n  " + join(help.examples, "\n  "));
    const std::string shared = "Common options";
    command.set_help_flag("-h,--help", "Show this help")->group(shared);
    command.add_option("-C,--cluster", context.cluster_name, "Use this cluster, not the default one")
        ->type_name("CLUSTER")
        ->group(shared);
    command.add_flag("-v,--verbose", context.verbose, "Show each step on stderr")->group(shared);
    if (help.has_json) command.add_flag("--json", context.json, "Print the result as JSON")->group(shared);
    return command;
}

void bind_project(CLI::App& command, std::string& path) {
    command.add_option("PATH", path, "A project's folder or job file; by default, this folder")->type_name("FILE");
}

void bind_ids(CLI::App& command, Strings& ids, const std::string& description) {
    const auto add = [&ids](const Strings& given) { ids.insert(ids.end(), given.begin(), given.end()); };
    command.add_option_function<Strings>("ID", add, description)->type_name("ID");
    command.add_option_function<Strings>("-j,--job", add, "The same as giving ID")
        ->type_name("ID")
        ->allow_extra_args(false);
}

}  // namespace jsub::cli
