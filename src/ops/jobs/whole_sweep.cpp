#include "jsub/ops/jobs/whole_sweep.hpp"

#include "jsub/ops/jobs/status.hpp"

namespace jsub::ops {

backend::Status find_attempts(backend::Cluster& cluster, const job::Job& job) {
    Strings tokens = job.reruns;
    tokens.push_back(job.first_token);
    return find_runs(cluster, tokens);
}

job::WholeSweep find_whole_sweep(backend::Cluster& cluster, const job::Job& job) {
    if (job.reruns.empty() || job.id != job.base_id()) return {{job}, {}};
    const backend::Status status = find_attempts(cluster, job);
    status.throw_if_unanswered();
    return job::choose_attempts(status.jobs.empty() ? std::vector<job::Job>{job} : status.jobs);
}

}  // namespace jsub::ops
