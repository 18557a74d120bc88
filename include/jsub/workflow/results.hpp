#pragma once

#include <string>

#include "jsub/workflow/job.hpp"
#include "jsub/workflow/transfer.hpp"

namespace jsub::workflow {

/// Fetches what the job has made or changed in its work folder, with a folder for each cell.
/// An empty `destination` means `jsub-results/ID`, which git and later submits ignore.
/// `patterns` have git's syntax; with none, all is fetched.
Transfer download_results(Cluster& cluster, const Job& job, const std::string& destination, const Strings& patterns);

}  // namespace jsub::workflow
