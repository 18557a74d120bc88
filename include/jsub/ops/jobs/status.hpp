#pragma once

#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/job/job.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Some of the user's jobs at one moment.
struct Status {
    std::vector<job::Job> jobs;
    /// The cluster's clock.
    std::int64_t now = 0;
    /// What squeue said, if it failed. Jobs may then be missing or UNKNOWN.
    std::string queue_error;
    /// The state folders of the jobs asked for, and a text that changes when one of them does.
    Strings state_folders;
    std::string stamp;
};

/// Live jobs and those that ended within a day, or else the whole history. Oldest first.
Status list_jobs(backend::Cluster& cluster, bool whole_history);

/// The jobs with these ids, in this order. No id means the latest job from this project, or outside one, from any.
/// Throws if one is unknown.
Status find_jobs(backend::Cluster& cluster, const Strings& ids);

/// The jobs of those of these runs that are still there. Oldest first.
Status find_runs(backend::Cluster& cluster, const Strings& tokens);

/// The run of the job that no id means, or an empty text if there is none.
std::string latest_token(backend::Cluster& cluster);

struct Inspection {
    job::Job job;
    std::int64_t now = 0;
    transport::Reply reply;
};

/// As `find_jobs` for one job, in a call that also runs these scripts. Throws if Slurm does not answer.
Inspection inspect_job(backend::Cluster& cluster, const Strings& ids, const Strings& scripts);

/// The error to show when `status.queue_error` is set.
Error queue_failure(const Status& status);

}  // namespace jsub::ops
