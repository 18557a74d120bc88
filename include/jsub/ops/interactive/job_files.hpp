#pragma once

#include "jsub/backend/cluster.hpp"

namespace jsub::ops {

/// What the laptop knows of the files in an interactive job, so that a sync costs only what has changed.
struct JobFiles {
    snapshot::Index snapshot;
    /// The project's files that the job is not to get.
    Strings withheld = {};
    /// The project's copies of files that the job has made.
    std::vector<snapshot::HashedFile> results = {};
};

/// Keeps other commands from syncing that run.
Fd lock_job_files(const config::Profile& profile, const std::string& token);

void remember_job_files(const config::Profile& profile, const std::string& token, const JobFiles& files);
std::optional<JobFiles> recall_job_files(const config::Profile& profile, const std::string& token);

/// Learns the snapshot from its archives: for a job that another laptop has sent or synced, or whose last sync broke
/// off. Each file counts as last seen when the job was submitted.
snapshot::Index fetch_index(backend::Cluster& cluster, const backend::LiveTask& task);

}  // namespace jsub::ops
