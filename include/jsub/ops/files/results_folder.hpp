#pragma once

#include "jsub/backend/store.hpp"
#include "jsub/job/job.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

/// Makes `jsub-results/ID`, which git and later submits ignore. If another job's results are in that, the name also
/// has the cluster, and then the time of the submit. A job gets the same folder each time.
fs::path claim_results_folder(const job::Job& job, const std::string& cluster_name, const backend::ResultFiles& files);

/// That folder, if the job has one already.
std::optional<fs::path> find_results_folder(const job::Job& job, const std::string& cluster_name);

}  // namespace jsub::ops
