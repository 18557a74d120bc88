#pragma once

#include "jsub/workflow/rsync.hpp"

namespace jsub::workflow {

/// Copies the contents of one folder into another. Where the receiver has a link to a folder in place of a folder,
/// the link stays and the files go through it. New releases of rsync refuse that, so each such folder is copied apart.
RsyncProgress copy_folder(Cluster& cluster, RsyncJob job);

/// The same job with the folders' contents as its ends, for one run of rsync.
RsyncJob for_contents(RsyncJob job);

}  // namespace jsub::workflow
