#include "jsub/ops/setup/init.hpp"

#include <fmt/format.h>

#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/cli/views/profiles.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/importers/profiles.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct InitOptions {
    ops::InitRequest request;
    std::string source;
};

// The probe already runs the profile's shell lines, so they are shown before anything else happens.
config::Profile review_published_profile(Terminal& terminal, const std::string& source) {
    config::Profile profile = importers::load_published_profile(source);
    std::vector<Row> rows;
    for (const auto& [key, values] : config::given_settings(profile)) {
        if (key != "setup") rows.push_back({{"  " + key, Style::dim}, {values.front()}});
    }
    terminal.note("The profile sets:\n" + format_table({{}, {}}, rows, terminal.err()));
    if (profile.setup.empty()) return profile;
    terminal.note("It also has these shell lines, which run as you on the cluster before each command and job:");
    for (const std::string& line : profile.setup) terminal.note("  " + printable(line));
    if (terminal.can_ask() && !terminal.confirm("Use it?"))
        throw Error(Fault::failed, "nothing was run or saved", "Edit a copy of the profile, and give that to --from.");
    terminal.note("");
    return profile;
}

int run_init(Context& context, const InitOptions& options) {
    ops::InitRequest request = options.request;
    if (request.host.ends_with(".yaml") || request.host.ends_with(".yml") || request.host.starts_with("https://")) {
        throw Error(Fault::usage, request.host + " is not a host",
                    fmt::format("For a profile, run `jsub init --from {}`.", shell_quote(request.host)));
    }
    if (!request.ssh_config.empty() && !fs::exists(request.ssh_config))
        throw Error(Fault::usage, "there is no file " + request.ssh_config, "Give -F the path of an ssh config file.");
    if (!options.source.empty()) request.published = review_published_profile(context.terminal, options.source);
    if (request.name.empty()) request.name = context.cluster_name;
    const ops::Findings found = ops::init_cluster(request, context.terminal.events());
    if (context.json) {
        context.terminal.print(findings_json(found));
    } else {
        context.terminal.print(format_findings(found, context.terminal.out()));
    }

    const std::string on_it = found.is_default ? "" : " -C " + found.profile.name;
    if (found.probe.missing == Strings{"rsync"}) {
        context.terminal.note("\nThe cluster has no rsync, which `upload` and `download` need.");
    } else if (!found.probe.missing.empty()) {
        throw Error(
            Fault::failed, fmt::format("the cluster lacks {}", join(found.probe.missing, ", ")),
            fmt::format(
                "If a line loads that, run `jsub config{0} set setup 'LINE'`, then `jsub init{0}`.{1}", on_it,
                found.probe.lacks_scheduler
                    ? fmt::format("\nIf this is a workstation with no Slurm, run `jsub init{} --scheduler none`.",
                                  on_it)
                    : ""));
    }
    if (!context.json && project::find_project_folder())
        context.terminal.note(fmt::format("\nNext: `jsub submit{} -f` runs this folder's job.", on_it));
    else if (!context.json)
        context.terminal.note(fmt::format(
            "\nNext, in your project's folder: `jsub new` writes a job file, and `jsub submit{} -f` runs it.", on_it));
    return 0;
}

}  // namespace

void add_init(CLI::App& app, Context& context) {
    auto [command, all] = add_command(
        app, context,
        {"init",
         "Set up",
         "Add a cluster, or look at it afresh",
         {"jsub init alice@login.example.edu", "jsub init gpu-login -J gateway.example.edu --name gpu",
          "jsub init --from https://example.edu/hpc/jsub.yaml", "jsub init gpu-box --scheduler none",
          "jsub init --local", "jsub init --google my-project --region us-east1 --bucket my-jobs --name cloud"}},
        run_init);
    ops::InitRequest& options = all.request;
    CLI::Option* host =
        command.add_option("HOST", options.host, "Anything that ssh takes; left out, the current cluster, or tcloud's");
    command.add_option("--from", all.source, "Start from a profile that your site has published")
        ->type_name("FILE|URL");
    command.add_option("--name", options.name, "What to call the cluster; by default, its host")->type_name("NAME");
    command.add_option("-F,--ssh-config", options.ssh_config, "An ssh config file to use in place of your own")
        ->type_name("FILE");
    command.add_option("-p,--port", options.port, "The ssh port")->type_name("PORT");
    command.add_option("-J,--jump", options.jump, "A host to go through")->type_name("HOST");
    command.add_option("--scheduler", options.scheduler, "slurm; or none, to run jobs on the host itself")
        ->type_name("SCHEDULER");
    for (const std::string name : {"micromamba", "uv", "pixi"})
        command.add_option("--" + name, options.tools[name], "Install this " + name + " on the cluster")
            ->type_name("FILE|URL");
    command.add_flag("--local", options.local, "This machine is the login node")->excludes(host);
    CLI::Option* google = command.add_option("--google", options.project, "Rent VMs in this project of Google Cloud")
                              ->type_name("PROJECT")
                              ->excludes(host, "--local", "--scheduler", "--from");
    google->needs(
        command.add_option("--region", options.region, "Its region for the VMs")->type_name("REGION")->needs(google));
    google->needs(command.add_option("--bucket", options.bucket, "Its bucket for code, logs and results")
                      ->type_name("NAME")
                      ->needs(google));
}

}  // namespace jsub::cli
