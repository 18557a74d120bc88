#pragma once

#include <set>

#include "jsub/backend/cluster.hpp"
#include "jsub/ops/files/result_files.hpp"

namespace jsub::ops {

/// What an earlier download has fetched, and is no longer a result. Its copy would pass for a current one.
struct FormerResults {
    /// They have their first bytes again, or a sync has made them code.
    backend::ResultFiles present;
    /// The copy of such a file, as of an older checkpoint, may be the only one.
    std::set<std::string> gone;
};

/// Looks among the chosen files in `folder` that have not changed since. `made` are all results of these jobs.
FormerResults find_former_results(backend::Cluster& cluster, const std::vector<job::Job>& jobs, const fs::path& folder,
                                  const FileChoice& choice, const backend::ResultFiles& made);

}  // namespace jsub::ops
