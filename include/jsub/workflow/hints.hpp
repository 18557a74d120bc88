#pragma once

#include "jsub/config/profile.hpp"

namespace jsub::workflow {

// What completion offers of a cluster. It lies in the laptop's cache, under a topic: `jobs`, or a folder's full path.

struct Hint {
    std::string value;
    std::string description = {};
};
using Hints = std::vector<Hint>;

inline const std::string jobs_topic = "jobs";

void remember_hints(const config::Profile& profile, const std::string& topic, const Hints& hints);
Hints recall_hints(const config::Profile& profile, const std::string& topic);

/// As `recall_hints`, but gives an open connection a moment to bring them up to date. It never logs in.
Hints fresh_hints(const config::Profile& profile, const std::string& topic);

/// The first argument with which `fresh_hints` runs jsub, so that a slow answer can still reach the cache.
constexpr std::string_view refresh_command = "--refresh-hints";
int refresh_hints(const std::string& cluster_name, const std::string& topic);

}  // namespace jsub::workflow
