#include "jsub/ops/submit/rerun.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jsub/ops/jobs/whole_sweep.hpp"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& stored, const std::optional<Value>& value) { stored = value ? json(*value) : json(); }
    static void from_json(const json& stored, std::optional<Value>& value) {
        value = stored.is_null() ? std::nullopt : std::optional(stored.get<Value>());
    }
};

// These names are part of the format on the cluster.
namespace jsub::slurm {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Option, name, value, removed)
}  // namespace jsub::slurm

namespace jsub::jobfile {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Variable, name, value, expands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Environment, name, channels, dependencies, pip, project_installs,
                                                create_if_missing, file, venv, container, binds, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Dataset, name, path, url, sha256, stage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sweep, keys, cells)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(OwnLauncher, program, script)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Resume, times, signal, grace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(JobSpec, entrypoint, setup, name, log, options, modules, variables,
                                                launcher, resume, shares_workdir, environment, datasets, sweep, pack,
                                                max_parallel, after, after_any, arguments, own_launcher, sweep_as,
                                                chosen_cells)
}  // namespace jsub::jobfile

namespace jsub::ops {

namespace {

// Each rerun goes on from a copy of the shared folder, so two at once would each miss what the other writes.
std::string last_run_of(backend::Cluster& cluster, const job::Job& job) {
    const Status status = find_attempts(cluster, job);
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

// MessagePack, unlike JSON, keeps text that is not UTF-8.
std::string format_source(const jobfile::JobSpec& spec) {
    std::string bytes;
    nlohmann::json::to_msgpack(spec, bytes);
    return bytes;
}

void check_is_ours(const job::Job& job) {
    if (job.token.empty())
        throw Error(Fault::failed, fmt::format("job {} was not submitted with jsub", job.id),
                    "`jsub cat PATH` prints any file on the cluster, such as its log.");
}

project::Project load_stored_project(backend::Cluster& cluster, const job::Job& job) {
    check_is_ours(job);
    const transport::Reply reply = cluster.query({{"recall"}, {{"token", job.token}}});
    const auto source = nlohmann::json::from_msgpack(reply["source"], true, false);
    if (!source.is_object())
        throw Error(Fault::failed, fmt::format("job {} has been removed from the cluster", job.id),
                    "Submit the project afresh.");

    project::Frozen frozen{backend::fields_of(reply["snapshot"]), std::string(reply["env"]), {}, job.origin};
    frozen.empty_folders = backend::fields_of(reply["folders"]);
    frozen.predecessors = words(reply["after"]);
    frozen.time = job.frozen_at;
    const Strings datasets = backend::fields_of(reply["datasets"]);
    for (size_t i = 1; i < datasets.size(); i += 2) frozen.dataset_paths.push_back(datasets[i]);
    return {job.project, source.get<jobfile::JobSpec>(), {}, frozen};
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

    const WholeSweep whole = failed_only ? find_whole_sweep(cluster, job) : WholeSweep{{job}, {}};
    std::vector<job::Task> tasks;
    for (const job::Job& part : whole.jobs) {
        std::ranges::copy_if(part.tasks, std::back_inserter(tasks), [&](const job::Task& task) {
            return !failed_only || (task.ended && task.state != "COMPLETED");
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
