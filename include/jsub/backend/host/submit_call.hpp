#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/submission.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// All of a submit's call but its snapshot, and the inputs that only one backend has.
calls::Submit make_submit_call(const Host& host, const SubmitRequest& request);

/// Gives the call the snapshot, and returns the payload that brings the files which the host lacks, if it needs one.
std::function<void(const Sink&)> add_snapshot(calls::Submit& call, SnapshotUpload& upload, const Events& events,
                                              bool has_zstd);

/// The shell functions that the job's script loads.
std::string job_helpers(const Host& host, const plan::JobPlan& plan);

}  // namespace jsub::backend
