#include "jsub/workflow/dependencies.hpp"

#include <fmt/format.h>

#include "jsub/workflow/control.hpp"
#include "jsub/workflow/status.hpp"

namespace jsub::workflow {
namespace {

std::vector<Job> find_predecessors(Cluster& cluster, const Strings& ids, bool must_succeed) {
    if (ids.empty()) return {};
    const Status status = find_jobs(cluster, ids);
    if (!status.queue_error.empty()) throw queue_failure(status);
    for (const Job& job : status.jobs) {
        for (const Task& task : job.tasks) {
            if (!must_succeed || !task.ended || task.state == "COMPLETED") continue;
            throw Error(
                Fault::failed,
                fmt::format("job {} ended as {}, so a job after it would never run", job.id_of(task), task.state),
                fmt::format("Run `jsub rerun --failed {0}` and give --after its new id, or use `--after-any {0}`.",
                            job.id));
        }
    }
    return status.jobs;
}

// The ids after `afterok:` in Slurm's own syntax. With `?`, any one of several would do.
Strings ids_that_must_succeed(const std::string& dependency) {
    Strings ids;
    for (const std::string_view condition : split(contains(dependency, "?") ? std::string_view() : dependency, ',')) {
        const auto parts = split(condition, ':');
        if (parts.front() == "afterok") ids.insert(ids.end(), parts.begin() + 1, parts.end());
    }
    std::erase_if(ids, [](const std::string& id) { return !slurm::parse_job_id(id); });
    return ids;
}

}  // namespace

Strings resolve_dependencies(Cluster& cluster, jobfile::JobSpec& spec) {
    slurm::Options own;
    own.set_all(spec.options);
    Strings conditions;
    if (const auto given = own.value("dependency")) {
        find_predecessors(cluster, ids_that_must_succeed(*given), true);
        conditions.push_back(*given);
    }
    Strings tokens;
    Strings folders;
    for (const bool must_succeed : {true, false}) {
        for (const Job& job : find_predecessors(cluster, must_succeed ? spec.after : spec.after_any, must_succeed)) {
            for (const std::string& id : live_slurm_ids(job))
                conditions.push_back((must_succeed ? "afterok:" : "afterany:") + id);
            if (job.token.empty()) continue;
            tokens.push_back(job.token);
            folders.push_back(job.id == job.base_id() ? job.workdir : job.workdir_of(job.tasks.front()));
        }
    }
    if (conditions.size() > 1 && contains(conditions.front(), "?")) {
        throw Error(Fault::usage, "Slurm cannot join a `dependency` that has a `?` with --after",
                    "Leave one of them out.");
    }
    if (!conditions.empty()) spec.options.push_back({"dependency", join(conditions, ",")});
    if (!folders.empty()) {
        std::erase_if(spec.variables,
                      [](const jobfile::Variable& variable) { return variable.name == script::after_variable; });
        spec.variables.insert(spec.variables.begin(), {script::after_variable, folders.front(), false});
    }
    return tokens;
}

}  // namespace jsub::workflow
