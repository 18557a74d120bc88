#include "jsub/ops/jobs/why.hpp"

#include "jsub/backend/limits.hpp"
#include "jsub/ops/jobs/rerun_advice.hpp"
#include "jsub/ops/jobs/status.hpp"

namespace jsub::ops {
namespace {

// A job that has just written its end is about to be listed as ended.
backend::Status inspect_once_ended(backend::Cluster& cluster, const job::Ids& ids) {
    for (int tries = 1;; ++tries) {
        backend::Status status = inspect_job(cluster, ids, backend::StatusQuery::Detail::causes);
        if (!status.jobs.front().summary().ending || tries == 5) return status;
        pause_for(std::chrono::milliseconds(200 * tries));
    }
}

const job::Task& task_to_explain(const job::Job& job, const backend::Causes& causes) {
    const auto rank = [&](const job::Task& task) {
        if (task.ended && task.state != job::State::completed && task.state != job::State::cancelled)
            return causes.log_ends.contains(task.log) ? 0 : 1;
        return task.state == job::State::pending ? 2 : !task.ended ? 3 : task.state == job::State::cancelled ? 4 : 5;
    };
    return *std::ranges::min_element(job.tasks, {}, rank);
}

// An earlier attempt had its own end. What a program says as it fails is in its error stream, so that comes last.
std::string log_ends_of(const job::Task& task, const backend::Causes& causes) {
    std::string ends;
    for (const std::string& path : {task.log, task.error_log == task.log ? "" : task.error_log}) {
        if (!causes.log_ends.contains(path)) continue;
        const std::string& log = causes.log_ends.at(path);
        const size_t attempt = log.rfind("\n=== jsub: attempt ");
        ends.append(log, attempt == std::string::npos ? 0 : attempt) += '\n';
    }
    return ends;
}

diagnosis::Diagnosis explain_failure(backend::Cluster& cluster, const backend::Status& status, const job::Task& task) {
    const job::Job& job = status.jobs.front();
    diagnosis::FailedTask failed{.id = job.tasks.size() > 1 ? job.id + " --failed" : job.id,
                                 .task = task,
                                 .log = log_ends_of(task, status.causes),
                                 .usage = status.usage,
                                 .time_limit = job.time_limit,
                                 .limits = backend::known_limits(cluster.profile()),
                                 .project = job.project,
                                 .has_memory_limit = cluster.capabilities().allots_cpus_and_memory,
                                 .ran_on_a_node = cluster.capabilities().has_compute_nodes,
                                 .root = cluster.profile().root_folder(),
                                 .surroundings = diagnosis::read_surroundings(status.causes.facts)};
    if (!task.partition.empty()) failed.options.set({"partition", task.partition});
    failed.options.set_all(status.causes.options);
    std::erase_if(failed.usage, [&](const job::NodeUsage& node) { return node.cell != task.index; });

    diagnosis::Diagnosis failure = diagnosis::diagnose(failed);
    // Only `rerun` takes --failed, and neither it nor the others know a job that jsub did not submit.
    if (!failure.command.starts_with("jsub rerun"))
        failure.command = replace_all(failure.command, failed.id, job.id_of(task));
    if (job.token.empty()) failure.command.clear();
    check_proposed_rerun(cluster, job, failed, failure);
    if (failure.cause != "unknown") return failure;
    if (job.purpose == job::Purpose::run)
        return {"unknown", "Its output went to your terminal, so there is no log to go by."};
    if (job.token.empty()) failure.explanation = "It was not submitted with jsub, so its log is not known.";
    return failure;
}

}  // namespace

Explanation explain_job(backend::Cluster& cluster, const job::Ids& ids) {
    const backend::Status status = inspect_once_ended(cluster, ids);
    const job::Job& job = status.jobs.front();
    const job::Task& task = task_to_explain(job, status.causes);
    Explanation explanation{job, task, status.now};
    if (const auto known = status.causes.by_reason.find(task.reason); known != status.causes.by_reason.end()) {
        const diagnosis::Diagnosis& said = known->second;
        if (task.ended) explanation.failure = said;
        if (!task.ended)
            explanation.waiting = diagnosis::Waiting{{slurm::Outlook::later, said.explanation, said.command}};
    } else if (task.state == job::State::pending) {
        explanation.waiting = diagnosis::explain_wait(job, task, status.causes.wait);
    } else if (task.ended && task.state != job::State::completed) {
        explanation.failure = explain_failure(cluster, status, task);
        // Only an answer about the one cell says whether that has left a record.
        if (job.tasks.size() > 1 && !job.token.empty() && explanation.failure->cause == "unknown" &&
            !status.causes.log_ends.contains(task.log))
            explanation.failure = explain_job(cluster, {job::Id(job.id_of(task))}).failure;
    }
    return explanation;
}

}  // namespace jsub::ops
