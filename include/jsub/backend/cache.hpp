#pragma once

#include "jsub/config/store.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// Where the laptop keeps what it knows of a cluster.
fs::path cache_folder_of(const config::Profile& profile);

/// Version 0.1.0 named a cache without the port, jump host and ssh config. This moves one that no other profile shares.
void migrate_cache(const config::Config& config, const config::Profile& profile);

/// A cache that cannot be written only costs time later, so this never fails.
void save_to_cache(const fs::path& path, std::string_view bytes);

}  // namespace jsub::backend
