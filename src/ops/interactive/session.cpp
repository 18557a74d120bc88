#include "jsub/ops/interactive/session.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/description.hpp"
#include "jsub/snapshot/home.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {
namespace {

// Empty if that option is not among the descriptions.
std::string text_of_option(const std::string& name, const Strings& descriptions) {
    const auto found = std::ranges::find_if(
        descriptions, [&](const std::string& text) { return text == name || text.starts_with(name + '='); });
    return found == descriptions.end() ? "" : *found;
}

}  // namespace

backend::LiveTask live_task_of(const Submitted& job) {
    return {.id = job.id,
            .slurm_id = job.id,
            .slurm_cluster = job.slurm_cluster,
            .token = job.token,
            .workdir = job.plan.work_folder};
}

backend::LiveTask live_task_of(const job::Job& job) {
    const job::Task& task = job.summary();
    return {.id = job.id_of(task),
            .slurm_id = task.slurm_id,
            .slurm_cluster = job.slurm_cluster,
            .token = job.token,
            .cell = task.index ? std::to_string(*task.index) : "",
            .purpose = job.purpose,
            .project = job.project,
            .workdir = job.workdir_of(task),
            .submitted = job.submitted};
}

backend::LiveTask find_live_task(backend::Cluster& cluster, const job::Ids& ids) {
    const job::Job job = inspect_job(cluster, ids, backend::StatusQuery::Detail::none).jobs.front();
    job::check_is_ours(job);
    const job::Task& task = job.summary();
    if (job.ended())
        throw Error(Fault::failed, fmt::format("job {} has ended: {}", job.id, task.state.name()),
                    "`jsub ps` lists your live jobs.");
    if (job.tasks.size() > 1) {
        throw Error(Fault::usage, fmt::format("job {} has several tasks", job.id),
                    fmt::format("Name one, such as {}.", job.id_of(task)));
    }
    return live_task_of(job);
}

std::optional<backend::LiveTask> find_job_to_enter(backend::Cluster& cluster, const fs::path& folder,
                                                   const std::vector<slurm::Option>& options) {
    backend::Status status = list_jobs(cluster, false);
    status.throw_if_unanswered();
    const auto is_interactive = [](const job::Job& job) { return job.purpose != job::Purpose::batch; };
    const Strings wanted = describe_options(options);
    std::erase_if(status.jobs, [&](const job::Job& job) {
        const job::Task& task = job.summary();
        const auto differs = [&](const slurm::Option& option) {
            return text_of_option(option.name, job.description.options) != text_of_option(option.name, wanted);
        };
        return job.project != folder || job.tasks.size() > 1 || task.ended || task.ending ||
               (is_interactive(job) ? std::ranges::any_of(options, differs)
                                    : !options.empty() || task.state != job::State::running);
    });
    std::ranges::stable_sort(status.jobs, {}, is_interactive);
    return status.jobs.empty() ? std::nullopt : std::optional(live_task_of(status.jobs.back()));
}

project::Project load_interactive_project(const fs::path& path) {
    project::Project project = project::load_project_or_folder(path);
    if (!project::names_a_job_file(path) && snapshot::is_home_or_above(project.folder))
        project.frozen = project::Frozen{};
    jobfile::JobSpec& spec = project.spec;
    for (size_t i = 0; i < spec.sweep.keys.size(); ++i) {
        if (is_variable_name(spec.sweep.keys[i]))
            spec.variables.push_back({spec.sweep.keys[i], spec.sweep.cells.front()[i], false});
    }
    spec.sweep = {};
    spec.needs = spec.earlier_jobs = {};
    spec.key.clear();
    spec.resume.reset();
    spec.options.insert(spec.options.end(),
                        {{"array", {}, true}, {"hold", {}, true}, {"mail-type", {}, true}, {"no-requeue"}});
    return project;
}

}  // namespace jsub::ops
