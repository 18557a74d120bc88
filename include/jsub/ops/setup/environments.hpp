#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/transport/request.hpp"

namespace jsub::ops {

struct EnvironmentEntry {
    std::string name;
    /// Empty, like `built` and `description`, for one that jsub did not build.
    std::string key;
    std::string path;
    std::int64_t built = 0;
    std::string description;
};

/// jsub's environments and images, then the environments that conda knows.
std::vector<EnvironmentEntry> list_environments(backend::Cluster& cluster);

struct Package {
    std::string name;
    std::string version;
    /// `pip` for what pip installed.
    std::string build;
};

std::vector<Package> list_packages(backend::Cluster& cluster, const std::string& name);

/// Removes one of jsub's builds, by name or key. If it has another name too, only the name goes, and that is returned.
std::optional<std::string> remove_environment(backend::Cluster& cluster, const std::string& name);

/// Gives the cluster a micromamba, from a file or URL: the program itself, or conda-forge's .tar.bz2 of it.
void install_micromamba(backend::Cluster& cluster, const std::string& source);

/// Throws if the reply says that there is no environment of that name.
void check_environment_found(const transport::Reply& reply, const std::string& name);

}  // namespace jsub::ops
