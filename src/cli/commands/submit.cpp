#include "jsub/ops/submit/submit.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/launching.hpp"
#include "jsub/cli/commands/several.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/config/store.hpp"
#include "jsub/jobfile/sweep.hpp"
#include "jsub/ops/submit/pipeline_choice.hpp"
#include "jsub/ops/submit/preparation.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/function_call.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/scan.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct SubmitOptions {
    std::string path = ".";
    Strings keys;
    bool dry_run = false;
    std::string call;
    LaunchOptions launch;
};

void print_previewed_job(Context& context, const ops::PreviewedJob& job) {
    Terminal& terminal = context.terminal;
    const jobfile::JobSpec& spec = job.plan.spec;
    if (!spec.key.empty())
        terminal.note(fmt::format("Would queue {}{}:", spec.key,
                                  spec.needs.empty() ? "" : ", after " + join(spec.needs, " and ")));
    if (!context.json) terminal.print(job.script);
    echo_time_limit(terminal, job.plan);
    if (job.rental) terminal.note(printable(fmt::format("Would rent {}.", job.rental->description)));
    if (!job.installs.empty())
        terminal.note(printable(fmt::format("Would install {}, unless that is built already.", job.installs)));
    Strings cells;
    for (const Strings& cell : spec.sweep.cells) cells.push_back(jobfile::describe_cell(spec.sweep.keys, cell));
    if (!cells.empty())
        terminal.note(fmt::format("Would run {}: {}.", count_of(cells.size(), "cell"), printable(some_of(cells, 12))));
}

int dry_run(Context& context, const project::Project& project, const Strings& keys, plan::Overrides overrides) {
    Strings predecessors = overrides.after;
    append_all(predecessors, overrides.after_any);
    const std::string name =
        predecessors.empty() ? context.cluster_name : context.locate_jobs(predecessors).front().cluster;
    config::Config config = config::load_config();
    const config::Profile profile = config.select_or_first(name);
    backend::migrate_cache(config, profile);
    // Only the cluster knows which jobs an earlier run stands in for.
    std::optional<OpenJobs> opened;
    if (!project.jobs.empty() && !overrides.after.empty()) opened.emplace(open_for_launch(context, overrides, {}));
    const std::vector<ops::JobRequest> requests =
        project.jobs.empty() ? std::vector<ops::JobRequest>{{project, overrides}}
                             : ops::choose_pipeline(opened ? &opened->cluster : nullptr, project, keys, overrides).jobs;
    const ops::Preview preview = ops::preview_submit(requests, profile, context.terminal.events());

    if (context.json) context.terminal.print(preview_json(preview));
    for (const ops::PreviewedJob& job : preview.jobs) print_previewed_job(context, job);
    Strings paths;
    backend::Amount to_send{preview.to_send.size()};
    for (const snapshot::File& file : preview.to_send) {
        paths.push_back(file.path);
        to_send.bytes += file.stamp.size;
    }
    const std::string names =
        paths.empty() ? "" : ": " + printable(some_of(paths, context.verbose ? paths.size() : 20));
    context.terminal.note(fmt::format("Would send {}{}.", backend::describe_sending(to_send, preview.project), names));
    return 0;
}

void note_sent(Context& context, const ops::Submitted& job) {
    context.terminal.note(fmt::format("Sent {}.", backend::describe_sending(job.sent, job.project)));
}

int run_submit(Context& context, const SubmitOptions& options) {
    plan::Overrides overrides = options.launch.read();
    overrides.arguments = context.passed_on;
    const project::Project project = options.call.empty() ? project::load_project(options.path)
                                                          : project::load_function_call(options.path, options.call);
    Strings keys = options.keys;
    if (!project.spec.key.empty()) keys.push_back(project.spec.key);
    for (const std::string& key : keys) project::find_named_job(project, key);
    if (options.dry_run) {
        if (!context.several_clusters.empty() && !overrides.has_predecessors())
            context.cluster_name = submit_where_first(context, project, overrides, [](auto&) {}).profile().name;
        return dry_run(context, project, keys, overrides);
    }

    std::optional<ops::SubmittedPipeline> pipeline;
    std::optional<ops::Submitted> job;
    const auto submit = [&](backend::Cluster& cluster) {
        if (project.jobs.empty()) {
            job = ops::submit(cluster, project, overrides);
        } else {
            pipeline = ops::submit_pipeline(cluster, ops::choose_pipeline(&cluster, project, keys, overrides));
        }
    };
    backend::Cluster cluster = submit_where_first(context, project, overrides, submit);

    if (pipeline) {
        if (!pipeline->was_queued_before) note_sent(context, pipeline->jobs.back());
        return report_launch(context, cluster, *pipeline, options.launch);
    }
    if (!job.value().was_queued_before) note_sent(context, *job);
    return report_launch(context, cluster, *job, options.launch);
}

}  // namespace

void add_submit(CLI::App& app, Context& context) {
    auto [command, options] =
        add_command(app, context,
                    {"submit",
                     "Launch",
                     "Send the project and queue its job",
                     {"jsub submit -f", "jsub submit -s gres=gpu:2 -s time=4:00:00",
                      "jsub submit -- --lr 0.01     # arguments for the last command",
                      "jsub submit --sweep lr=0.1,0.01 --sweep seed=1..5",
                      "jsub submit -C lab,national  # wherever it would start first",
                      "jsub submit eval.yaml --after \"$(jsub submit)\"",
                      "jsub submit evaluate --after 813   # 813 stands in for the job before it"}},
                    run_submit);
    plan::Overrides& given = options.launch.overrides;
    bind_project(command, options.path);
    command.add_option("JOB", options.keys, "Of those under `jobs`, queue only these and those before them")
        ->type_name("JOB");
    bind_launch_options(command, options.launch);
    command.add_flag("--rebuild", given.rebuild, "Build the environment or pull the image afresh");
    // Only the Python package makes such a file, so the help leaves it out.
    command.add_option("--call", options.call)->group("");
    command.add_flag("--dry-run", options.dry_run, "Print the script and what would be sent");
}

}  // namespace jsub::cli
