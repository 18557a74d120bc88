#pragma once

#include <set>

#include "jsub/backend/host/rsync.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// Runs a download into `folder`, and loses no local work to it. See `keep_edits`.
RsyncProgress download_keeping_edits(Host& host, RsyncJob job, const fs::path& folder,
                                     const std::set<std::string>& edited = {});

/// Runs an upload. A file on the cluster that is newer than the one which replaces it stays, as NAME.cluster-TIME.
RsyncProgress upload_keeping_newer(Host& host, const RsyncJob& job);

}  // namespace jsub::backend
