#pragma once

#include <optional>
#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

/// A name for a new run, which sorts by time.
std::string new_token();
std::int64_t time_of_token(const std::string& token);

/// Makes the call that may queue the job of run `token`. Returns nothing if the call broke off and queued none.
/// A note on the laptop outlives a call that never learns its outcome. `fingerprint` is asked for once all is sent,
/// and tells this job from any that has other bytes or options.
std::optional<transport::Reply> call_to_queue(backend::Cluster& cluster, transport::Request request,
                                              const std::string& token, const fs::path& project,
                                              const std::function<std::string()>& fingerprint);

/// A job that a submit queued before it broke off.
struct RecoveredJob {
    std::string token;
    /// `ID` or `ID;CLUSTER`
    std::string id;
    std::string fingerprint;
};

/// Tells the user what became of earlier submits that broke off. Makes no call if there were none.
void report_pending_submits(backend::Cluster& cluster);

/// The last job that was found that way for this project. Only the next submit gets it.
std::optional<RecoveredJob> take_recovered_job(const backend::Cluster& cluster, const fs::path& project);

}  // namespace jsub::ops
