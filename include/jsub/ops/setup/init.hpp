#pragma once

#include <string>
#include <vector>

#include "jsub/backend/events.hpp"
#include "jsub/backend/site.hpp"
#include "jsub/config/profile.hpp"

namespace jsub::ops {

/// How the user named a cluster to `init`. With no host and no `local`, an existing one is meant.
struct InitRequest {
    std::string name;
    std::string host;
    bool local = false;
    std::string ssh_config;
    std::string port;
    std::string jump;
    std::string scheduler;
    /// For Google Cloud.
    std::string project;
    std::string region;
    std::string bucket;
    /// A file or URL for each of micromamba, uv and pixi that is to be installed.
    std::map<std::string, std::string> tools;
    /// Settings to start from. All else in this request beats them.
    std::optional<config::Profile> published;
};

struct Findings {
    config::Profile profile;
    bool is_default = false;
    backend::Probe probe;
};

/// Probes a cluster and saves its profile. Nothing is saved if it cannot be reached.
Findings init_cluster(const InitRequest& request, const backend::Events& events);

/// The profile of that name, or the default one. It is probed first if it never has been.
config::Profile ready_profile(const std::string& name, const backend::Events& events);

}  // namespace jsub::ops
