#include "jsub/cli/commands/launching.hpp"

#include <fmt/format.h>

#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/views/files.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/ops/files/results.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/lookalikes.hpp"

namespace jsub::cli {

plan::Overrides LaunchOptions::read() const {
    plan::Overrides all = overrides;
    for (const std::string& setting : settings) {
        refuse_lookalikes(setting);
        all.options.push_back(slurm::parse_option(setting));
    }
    return all;
}

OpenJobs open_for_launch(Context& context, plan::Overrides& overrides, const Strings& references) {
    Strings all = references;
    for (Strings* list : {&overrides.after, &overrides.after_any}) {
        all.insert(all.end(), list->begin(), list->end());
        for (std::string& text : *list) text = job::parse_job_reference(text).id.text();
    }
    OpenJobs opened = context.open_jobs(all);
    opened.ids.erase(opened.ids.begin() + std::ssize(references), opened.ids.end());
    return opened;
}

void bind_settings(CLI::App& command, LaunchOptions& options) {
    command.add_option("-s,--set", options.settings, "Set an sbatch option; an empty value removes it")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
}

void bind_launch_options(CLI::App& command, LaunchOptions& options) {
    plan::Overrides& given = options.overrides;
    const auto count = CLI::Range(size_t{1}, jobfile::max_cells).description("");
    bind_settings(command, options);
    command.add_flag("-f,--follow", options.follow, "Show the log, and end with the job's status");
    command.add_flag("--download", options.download, "Follow, and then fetch what the job made");
    command.add_option("--after", given.after, "Start once that job has succeeded")
        ->type_name("ID")
        ->allow_extra_args(false);
    command.add_option("--after-any", given.after_any, "Start once that job has ended")
        ->type_name("ID")
        ->allow_extra_args(false);
    command.add_option("--max-parallel", given.max_parallel, "Run at most this many cells at once")
        ->type_name("N")
        ->check(count);
    command.add_option("--pack", given.pack, "Run this many cells in each allocation")->type_name("N")->check(count);
}

void echo_time_limit(Terminal& terminal, const plan::JobPlan& plan) {
    const auto limit = slurm::parse_time_limit(plan.options.value("time").value_or(""));
    if (limit)
        terminal.note(fmt::format("Time limit: {}.", limit->count() == 0 ? "none" : slurm::duration_in_words(*limit)));
}

int report_launch(Context& context, backend::Cluster& cluster, const ops::Submitted& job,
                  const LaunchOptions& options) {
    Terminal& terminal = context.terminal;
    const bool follows = options.follow || options.download;
    const jobfile::JobSpec& spec = job.plan.spec;
    const size_t cells = spec.chosen_cells.empty() ? spec.sweep.cells.size() : spec.chosen_cells.size();
    echo_time_limit(terminal, job.plan);
    if (!job.was_queued_before)
        terminal.note(fmt::format("Queued {}{} as job {} on {}.", printable(job.plan.name),
                                  cells == 0 ? "" : ", a sweep of " + count_of(cells, "cell") + ',',
                                  terminal.err().styled(Style::bold, job.id), cluster.profile().name));
    if (context.json) {
        terminal.print(submitted_json(job, cluster.profile().name));
    } else if (!follows && !terminal.out().is_terminal()) {
        // A bare id would mean a job of the default cluster to the next command.
        const std::string& name = cluster.profile().name;
        terminal.print_line(name == context.usual_cluster() ? job.id : name + ':' + job.id);
    } else if (!follows) {
        terminal.note(fmt::format("Follow it with `jsub logs -f {}`.", job.id));
    }
    if (!follows) return 0;

    const auto jobs = follow(context, cluster, ops::find_jobs(cluster, {job::Id(job.id)}), true);
    if (options.download)
        terminal.note(describe_transfer(ops::download_results(cluster, jobs.front(), "", {}), "Downloaded"));
    return exit_status_of(jobs);
}

}  // namespace jsub::cli
