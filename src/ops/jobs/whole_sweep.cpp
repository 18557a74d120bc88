#include "jsub/ops/jobs/whole_sweep.hpp"

#include <map>

namespace jsub::ops {

WholeSweep choose_attempts(std::vector<job::Job> jobs) {
    const auto has_failed = [](const job::Task& task) { return task.ended && task.state != "COMPLETED"; };
    struct Attempt {
        std::string token;
        bool failed;
    };
    std::map<std::optional<slurm::TaskIndex>, Attempt> chosen;
    std::stable_partition(jobs.begin(), jobs.end(), [](const job::Job& job) { return job.token == job.first_token; });
    for (const job::Job& job : jobs) {
        for (const job::Task& task : job.tasks) {
            const auto earlier = chosen.find(task.index);
            if (earlier == chosen.end() || earlier->second.failed || !has_failed(task))
                chosen[task.index] = {job.token, has_failed(task)};
        }
    }
    WholeSweep whole{std::move(jobs), {}};
    for (const job::Job& job : whole.jobs) whole.tokens.push_back(job.token);
    for (job::Job& job : whole.jobs)
        std::erase_if(job.tasks, [&](const job::Task& task) { return chosen[task.index].token != job.token; });
    for (const slurm::TaskIndex index : whole.jobs.front().all_indexes) {
        if (!chosen.contains(index)) whole.missing.push_back(index);
    }
    std::erase_if(whole.jobs, [](const job::Job& job) { return job.tasks.empty(); });
    return whole;
}

Status find_attempts(backend::Cluster& cluster, const job::Job& job) {
    Strings tokens = job.reruns;
    tokens.push_back(job.first_token);
    return find_runs(cluster, tokens);
}

WholeSweep find_whole_sweep(backend::Cluster& cluster, const job::Job& job) {
    if (job.reruns.empty() || job.id != job.base_id()) return {{job}, {}};
    const Status status = find_attempts(cluster, job);
    if (!status.queue_error.empty()) throw queue_failure(status);
    return choose_attempts(status.jobs.empty() ? std::vector<job::Job>{job} : status.jobs);
}

}  // namespace jsub::ops
