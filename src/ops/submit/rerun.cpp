#include "jsub/ops/submit/rerun.hpp"

#include <fmt/format.h>

#include "jsub/job/attempts.hpp"
#include "jsub/jobfile/stored.hpp"
#include "jsub/ops/jobs/whole_sweep.hpp"

namespace jsub::ops {

namespace {

// Each rerun goes on from a copy of the shared folder, so two at once would each miss what the other writes.
std::string last_run_of(backend::Cluster& cluster, const job::Job& job) {
    const backend::Status status = find_attempts(cluster, job);
    for (const job::Job& run : status.jobs) {
        if (run.ended()) continue;
        throw Error(Fault::failed,
                    fmt::format("job {} still uses the shared work folder that this rerun goes on from", run.id),
                    fmt::format("Run `jsub wait {}` first.", run.id));
    }
    const auto has_run = [](const job::Job& run) {
        return run.token != run.first_token && std::ranges::any_of(run.tasks, &job::Task::started);
    };
    const auto last = std::find_if(status.jobs.rbegin(), status.jobs.rend(), has_run);
    return last != status.jobs.rend() ? last->token : job.first_token;
}

// Programs divide their work by these, so a rerun's task must see what the first run's did.
void keep_array_size(jobfile::JobSpec& spec, const std::vector<slurm::TaskIndex>& indexes) {
    if (spec.pack > 1 || indexes.empty()) return;
    std::erase_if(spec.variables,
                  [](const jobfile::Variable& variable) { return variable.name.starts_with("SLURM_ARRAY_TASK_"); });
    spec.variables.insert(spec.variables.begin(), {{"SLURM_ARRAY_TASK_COUNT", std::to_string(indexes.size())},
                                                   {"SLURM_ARRAY_TASK_MIN", std::to_string(indexes.front())},
                                                   {"SLURM_ARRAY_TASK_MAX", std::to_string(indexes.back())}});
}

}  // namespace

project::Project load_stored_project(backend::Cluster& cluster, const job::Job& job) {
    job::check_is_ours(job);
    backend::StoredRun run = cluster.store().read_run(job.token);
    const auto spec = jobfile::parse_source(run.source);
    if (!spec)
        throw Error(Fault::not_found, fmt::format("job {} has been removed from the cluster", job.id),
                    "Submit the project afresh.");
    run.frozen.origin = job.origin;
    run.frozen.time = job.frozen_at;
    return {job.project, *spec, {}, run.frozen};
}

void narrow_to_tasks(project::Project& project, const std::vector<job::Task>& tasks) {
    jobfile::JobSpec& spec = project.spec;
    std::vector<slurm::TaskIndex> indexes;
    for (const job::Task& task : tasks) {
        if (task.index) indexes.push_back(*task.index);
    }
    if (indexes.empty()) return;
    std::ranges::sort(indexes);
    if (!spec.sweep.cells.empty()) spec.chosen_cells = indexes;
    for (slurm::Option& option : spec.options) {
        if (option.name != "array" || !option.value) continue;
        option.value = slurm::format_task_ranges(indexes) +
                       option.value->substr(std::min(option.value->find('%'), option.value->size()));
    }
}

project::Project project_to_rerun(backend::Cluster& cluster, const job::Job& job, bool failed_only) {
    project::Project project = load_stored_project(cluster, job);
    std::erase_if(project.spec.options, [](const slurm::Option& option) { return option.name == "hold"; });
    if (!failed_only && job.id == job.base_id() && job.token == job.first_token) return project;

    const job::WholeSweep whole = failed_only ? find_whole_sweep(cluster, job) : job::WholeSweep{{job}, {}};
    std::vector<job::Task> tasks;
    for (const job::Job& part : whole.jobs) {
        std::ranges::copy_if(part.tasks, std::back_inserter(tasks), [&](const job::Task& task) {
            return !failed_only || (task.ended && task.state != job::State::completed);
        });
    }
    if (tasks.empty()) {
        throw Error(Fault::failed,
                    fmt::format("nothing in job {} has failed{}", job.id,
                                whole.jobs.size() > 1 ? " that has not been run again" : ""),
                    "Leave out --failed to run it all again.");
    }
    narrow_to_tasks(project, tasks);
    if (tasks.front().index) {
        keep_array_size(project.spec, job.all_indexes);
        project.lineage = {job.first_token, slurm::format_task_ranges(job.all_indexes),
                           job.shares_workdir ? last_run_of(cluster, job) : ""};
    }
    return project;
}

}  // namespace jsub::ops
