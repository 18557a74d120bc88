#pragma once

#include "jsub/backend/cluster.hpp"

namespace jsub::ops {

struct Synced {
    backend::Amount written;
    size_t removed = 0;
};

/// Brings the edits of the project at `path` into an interactive job, once that has started. Returns nothing if it ends
/// first. Throws, and changes nothing, if a file has also been changed in the job.
/// An empty path means this folder's project, which must be the one that the job was sent from.
std::optional<Synced> sync_project(backend::Cluster& cluster, const backend::LiveTask& task, const fs::path& path);

}  // namespace jsub::ops
