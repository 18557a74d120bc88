#pragma once

#include <optional>
#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

/// Makes one try, and finds out what became of it if its reply is lost. `ReplyLost` then means that it queued no job.
/// A note on the laptop outlives a try that never learns its outcome. `fingerprint` is asked for once all is sent,
/// and tells this job from any that has other bytes or options.
backend::SubmitReply submit_once(backend::Cluster& cluster, backend::SubmitRequest request,
                                 const std::function<std::string()>& fingerprint);

/// A job that a submit queued before it broke off.
struct RecoveredJob {
    std::string token;
    std::string fingerprint;
};

/// Tells the user what became of earlier submits that broke off. Makes no call if there were none.
void report_pending_submits(backend::Cluster& cluster);

/// The last job that was found that way for this project. Only the next submit gets it.
std::optional<RecoveredJob> take_recovered_job(const backend::Cluster& cluster, const fs::path& project);

}  // namespace jsub::ops
