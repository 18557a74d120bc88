#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/submission.hpp"

namespace jsub::backend::google {

/// As `Runner::submit`. With nothing missing and no secrets, it takes two rounds of requests.
SubmitReply submit_run(Cloud& cloud, const SubmitRequest& request);

/// Whether the run has a job. If it has none, any that still comes runs nothing.
bool settle_run(Cloud& cloud, const std::string& token);

}  // namespace jsub::backend::google
