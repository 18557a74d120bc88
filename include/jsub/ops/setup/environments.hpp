#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"

namespace jsub::ops {

/// Removes one of jsub's builds, by name or key. If it has another name too, only the name goes, and that is returned.
std::optional<std::string> remove_environment(backend::Cluster& cluster, const std::string& name);

/// Gives the cluster a micromamba, from a file or URL: the program itself, or conda-forge's .tar.bz2 of it.
/// Returns its path there.
std::string install_micromamba(backend::Cluster& cluster, const std::string& source);

}  // namespace jsub::ops
