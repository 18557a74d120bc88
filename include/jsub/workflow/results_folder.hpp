#pragma once

#include "jsub/util/files.hpp"
#include "jsub/workflow/job.hpp"
#include "jsub/workflow/result_files.hpp"

namespace jsub::workflow {

/// Makes `jsub-results/ID`, which git and later submits ignore. If another job's results are in that, the name also
/// has the cluster, and then the time of the submit. A job gets the same folder each time.
fs::path claim_results_folder(const Job& job, const std::string& cluster_name, const ResultFiles& files);

}  // namespace jsub::workflow
