#pragma once

#include <optional>

#include "jsub/config/profile.hpp"

namespace jsub::importers {

// tcloud's settings are JSON, with keys in any letter case. A fault is a usage Error that starts with `file_name`.

/// How to log in, from `.userconfig`.
config::Profile parse_tcloud_user(const std::string& text, const std::string& file_name);

/// Points what the profile leaves unset at the places that `.clusterconfig` names.
void apply_tcloud_cluster(config::Profile& profile, const std::string& text, const std::string& file_name);

}  // namespace jsub::importers
