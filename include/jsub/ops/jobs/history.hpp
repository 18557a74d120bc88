#pragma once

#include <string>

#include "jsub/backend/events.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

// The laptop notes where each folder's jobs went, since no cluster knows of the others.

/// The folder that a command typed here is about.
struct CurrentFolder {
    fs::path path;
    /// Whether it has a job file, or jobs have been submitted from it. If not, it is the working folder itself.
    bool is_project = false;
};

/// The working folder, or the nearest project above it.
CurrentFolder current_folder();

/// Notes a submit that may queue a job, and takes the note back if it has not.
void note_submit(const config::Profile& profile, const fs::path& folder, const std::string& token);
void forget_submit(const fs::path& folder, const std::string& token);

/// The cluster with the latest job from the current folder, or an empty name if none is known.
/// Only a folder whose jobs went to several clusters costs a call, since the latest may have been removed.
std::string cluster_of_latest_job(const backend::Events& events);

}  // namespace jsub::ops
