#pragma once

#include "jsub/config/profile.hpp"

namespace jsub::ops {

// What completion offers of a cluster. It lies in the laptop's cache, under a topic: `jobs`, or a folder's full path.

struct Completion {
    std::string value;
    std::string description = {};
};
using Completions = std::vector<Completion>;

inline const std::string jobs_topic = "jobs";

void cache_completions(const config::Profile& profile, const std::string& topic, const Completions& completions);
Completions cached_completions(const config::Profile& profile, const std::string& topic);

/// As `cached_completions`, but gives an open connection a moment to bring them up to date. It never logs in.
Completions fresh_completions(const config::Profile& profile, const std::string& topic);

/// The first argument with which `fresh_completions` runs jsub, so that a slow answer can still reach the cache.
constexpr std::string_view refresh_command = "--refresh-completions";
int refresh_completions(const std::string& cluster_name, const std::string& topic);

}  // namespace jsub::ops
