#pragma once

#include "jsub/backend/host/rsync.hpp"

namespace jsub::backend {

/// Copies the contents of one folder into another. Where the receiver has a link to a folder in place of a folder,
/// the link stays and the files go through it. New releases of rsync refuse that, so each such folder is copied apart.
/// With `mirror`, an upload also deletes what its source lacks, though never behind such a link.
RsyncProgress copy_folder(Host& host, const RsyncJob& job, bool mirror = false);

}  // namespace jsub::backend
