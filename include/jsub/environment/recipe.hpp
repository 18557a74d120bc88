#pragma once

#include <string>

#include "jsub/jobfile/spec.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::environment {

/// What must be built before a job can be queued.
struct Recipe {
    enum class Method { nothing, conda, pull, build, copy } method = Method::nothing;
    /// Equal contents have equal keys, whatever their names.
    std::string key;
    std::string description;
    /// The project's files that the build reads, and the hash of each.
    std::vector<std::pair<std::string, std::string>> files;

    Strings channels;
    Strings packages;
    Strings pip;

    /// A URI, or a path in the project.
    std::string image;
    /// The folder that a container recipe's paths start from.
    std::string context;
};

Recipe make_recipe(const jobfile::Environment& environment, const fs::path& folder);

/// The channels to solve with, in order. `defaults` is among them only if the user put it there.
Strings channels_for(const jobfile::Environment& environment);

/// Whether the container is an image that already lies on the cluster.
bool is_image_on_cluster(const std::string& container);

}  // namespace jsub::environment
