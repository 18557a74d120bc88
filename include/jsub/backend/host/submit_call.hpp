#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/submission.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// An archive up to this size travels inside a call's script.
constexpr std::uint64_t largest_inline_archive = 128 << 10;

/// All of a submit's call but its snapshot, and the inputs that only one backend has.
calls::Submit make_submit_call(const Host& host, const SubmitRequest& request);

/// Gives the call the snapshot, and returns the payload that brings the files which the host lacks, if it needs one.
std::function<void(const Sink&)> add_snapshot(calls::Submit& call, SnapshotUpload& upload, const Events& events,
                                              bool has_zstd);

/// Stores a file among the archives, where it stays until the next `clean` unless a snapshot names it.
void send_archive(Host& host, const fs::path& file, const std::string& name);

/// Gives the call the archive of a function call, if the job is one. A large one is sent ahead.
void add_call_archive(calls::Submit& call, Host& host, const SubmitRequest& request);

/// The shell functions that the job's script loads.
std::string job_helpers(const Host& host, const plan::JobPlan& plan);

}  // namespace jsub::backend
