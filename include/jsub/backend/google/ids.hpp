#pragma once

#include "jsub/backend/google/cloud.hpp"

namespace jsub::backend::google {

/// The object ids/NUMBER. It stays when its run is removed, so that no number is used twice.
struct RunId {
    std::string id;
    /// Empty if the run has been removed.
    std::string token;
    /// The key of its project's folder, and the first run of its sweep.
    std::string project = {};
    std::string first_token = {};
    bool has_secrets = false;
    std::string created = {};
};

/// Oldest first, without those that have been removed.
std::vector<RunId> list_ids(Cloud& cloud);

/// Gives the run a number that is free.
std::string claim_id(Cloud& cloud, const RunId& run);

/// For a run that never had a job.
void give_back_id(Cloud& cloud, const std::string& id);
void retire_id(Cloud& cloud, const std::string& id);

}  // namespace jsub::backend::google
