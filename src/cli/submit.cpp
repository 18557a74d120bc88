#include "jsub/workflow/submit.hpp"

#include <fmt/format.h>

#include "jsub/cli/command.hpp"
#include "jsub/cli/following.hpp"
#include "jsub/config/store.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

struct SubmitOptions {
    std::string path = ".";
    Strings settings;
    bool follow = false;
    bool dry_run = false;
    bool rebuild = false;
};

script::Overrides read_overrides(const Context& context, const SubmitOptions& options) {
    script::Overrides overrides{{}, context.passed_on, options.rebuild};
    for (const std::string& setting : options.settings) overrides.options.push_back(slurm::parse_option(setting));
    return overrides;
}

std::string describe_amount(const workflow::Amount& amount) {
    return fmt::format("{} ({})", count_of(amount.files, "file"), format_size(amount.bytes));
}

std::string describe_sending(const workflow::Amount& sent, const workflow::Amount& project) {
    if (sent.files >= project.files) return describe_amount(sent);
    if (sent.files == 0) return "no files, since none has changed";
    return fmt::format("{} of {}", describe_amount(sent), project.files);
}

// `time=12:00` is twelve minutes, which surprises many.
void echo_time_limit(Terminal& terminal, const script::JobPlan& plan) {
    const auto limit = slurm::parse_time_limit(plan.options.value("time").value_or(""));
    if (limit)
        terminal.note(fmt::format("Time limit: {}.", limit->count() == 0 ? "none" : slurm::duration_in_words(*limit)));
}

int dry_run(Context& context, const workflow::Project& project, const script::Overrides& overrides) {
    config::Config config = config::load_config();
    const config::Profile profile =
        config.clusters.empty() && context.cluster_name.empty() ? config.first : config.select(context.cluster_name);
    const workflow::Preview preview = workflow::preview_submit(project, overrides, profile, context.terminal.events());

    Strings paths;
    workflow::Amount to_send{preview.to_send.size()};
    for (const snapshot::File& file : preview.to_send) {
        paths.push_back(file.path);
        to_send.bytes += file.stamp.size;
    }
    if (context.json) {
        context.terminal.print_json({{"name", preview.plan.name}, {"script", preview.script}, {"send", paths}});
    } else {
        context.terminal.print(preview.script);
    }
    echo_time_limit(context.terminal, preview.plan);
    const std::string names =
        paths.empty() ? "" : ": " + printable(some_of(paths, context.verbose ? paths.size() : 20));
    context.terminal.note(fmt::format("Would send {}{}.", describe_sending(to_send, preview.project), names));
    return 0;
}

int run_submit(Context& context, const SubmitOptions& options) {
    const script::Overrides overrides = read_overrides(context, options);
    const workflow::Project project = workflow::load_project(options.path);
    if (options.dry_run) return dry_run(context, project, overrides);

    Terminal& terminal = context.terminal;
    workflow::Cluster cluster = context.open_cluster();
    const workflow::Submitted job = workflow::submit(cluster, project, overrides);
    terminal.note(fmt::format("Sent {}.", describe_sending(job.sent, job.project)));
    echo_time_limit(terminal, job.plan);
    terminal.note(fmt::format("Queued {} as job {} on {}.", printable(job.plan.name),
                              terminal.err().styled(Style::bold, job.id), cluster.profile().name));

    if (context.json) {
        terminal.print_json({{"id", job.id},
                             {"name", job.plan.name},
                             {"cluster", cluster.profile().name},
                             {"log", job.log},
                             {"workdir", job.plan.work_folder},
                             {"sent_files", job.sent.files},
                             {"sent_bytes", job.sent.bytes}});
    } else if (!options.follow && !terminal.out().is_terminal()) {
        terminal.print_line(job.id);
    } else if (!options.follow) {
        terminal.note(fmt::format("Follow it with `jsub logs -f{}`.",
                                  context.cluster_name.empty() ? "" : " -C " + context.cluster_name));
    }
    return options.follow ? exit_status_of(follow(context, cluster, workflow::find_jobs(cluster, {job.id}), true)) : 0;
}

}  // namespace

void add_submit(CLI::App& app, Context& context) {
    auto [command, options] =
        add_command(app, context,
                    {"submit",
                     "Launch",
                     "Send the project and queue its job",
                     {"jsub submit -f", "jsub submit -s gres=gpu:2 -s time=4:00:00",
                      "jsub submit -- --lr 0.01     # arguments for the last command", "id=$(jsub submit)"}},
                    run_submit);
    command.add_option("PATH", options.path, "A project's folder or job file; by default, this folder");
    command.add_option("-s,--set", options.settings, "Set an sbatch option; an empty value removes it")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    command.add_flag("-f,--follow", options.follow, "Show the log, and end with the job's status");
    command.add_flag("--rebuild", options.rebuild, "Build the environment or pull the image afresh");
    command.add_flag("--dry-run", options.dry_run, "Print the script and what would be sent");
}

}  // namespace jsub::cli
