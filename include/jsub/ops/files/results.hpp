#pragma once

#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/files/transfer.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Fetches what the job has made or changed in its work folder, with a folder for each cell. A sweep and its reruns
/// count as one. An empty `destination` means the job's folder in `jsub-results`.
/// `patterns` have git's syntax; with none, all is fetched but environments and caches.
Transfer download_results(backend::Cluster& cluster, const job::Job& job, const std::string& destination,
                          const Strings& patterns);

}  // namespace jsub::ops
