#pragma once

#include <string>
#include <vector>

#include "jsub/workflow/cluster.hpp"
#include "jsub/workflow/job.hpp"

namespace jsub::workflow {

/// Some of the user's jobs at one moment.
struct Status {
    std::vector<Job> jobs;
    /// The cluster's clock.
    std::int64_t now = 0;
    /// What squeue said, if it failed. Jobs may then be missing or UNKNOWN.
    std::string queue_error;
    /// The state folders of the jobs asked for, and a text that changes when one of them does.
    Strings state_folders;
    std::string stamp;
};

/// Live jobs and those that ended within a day, or else the whole history. Oldest first.
Status list_jobs(Cluster& cluster, bool whole_history);

/// The jobs with these ids, in this order. No id means the latest job from this folder, or else from any.
/// Throws if one is unknown.
Status find_jobs(Cluster& cluster, const Strings& ids);

struct Inspection {
    Job job;
    std::int64_t now = 0;
    remote::Reply reply;
};

/// As `find_jobs` for one job, in a call that also runs these scripts. Throws if Slurm does not answer.
Inspection inspect_job(Cluster& cluster, const Strings& ids, const Strings& scripts);

/// Throws a usage Error unless each of `ids` has the form of a job's id.
void check_ids(const Strings& ids);

/// The error to show when `status.queue_error` is set.
Error queue_failure(const Status& status);

/// The path of a log, as far as it is known before the job starts.
std::string expected_log(const std::string& pattern, const std::string& job, std::optional<slurm::TaskIndex> index,
                         const std::string& raw_id);

}  // namespace jsub::workflow
