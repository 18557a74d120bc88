#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/google/ids.hpp"
#include "jsub/job/job.hpp"

namespace jsub::backend::google {

/// What Batch and the bucket say of one run.
struct Run {
    RunId id;
    /// The objects of its state folder, by name.
    std::map<std::string, std::string> state = {};
    /// Absent if Batch has not answered, and then `failure` says why.
    std::optional<BatchJob> batch = {};
    std::optional<Error> failure = {};
    /// Changes when an object of its state folder does.
    std::string stamp = {};
    /// Absent if its submit has queued none.
    std::optional<job::Job> job = {};
};

/// Reads the runs side by side. For a list, the laptop's cache stands in for those that can no longer change.
/// It also ends the Batch jobs that have nothing left to do, and keeps Batch's last word in the bucket.
std::vector<Run> read_runs(Cloud& cloud, const std::vector<RunId>& ids, bool is_list);

std::string stamp_of_run(Cloud& cloud, const std::string& token);

/// The VMs get this long to notice a cancel and to store their files, before Batch is told to delete them.
constexpr std::chrono::seconds time_to_notice_cancel{45};

}  // namespace jsub::backend::google
