#pragma once

#include <set>

#include "jsub/util/files.hpp"

namespace jsub::environment {

/// How a container's image is made.
struct ImageRecipe {
    enum class Method { pull, build, copy } method = Method::pull;
    /// A URI, or a path in the project.
    std::string image;
    /// The folder that a definition file's paths start from.
    std::string context = {};
    std::string description = {};
    /// The project's files that the build reads.
    std::set<std::string> inputs = {};
};

ImageRecipe make_image_recipe(const std::string& container, const fs::path& folder);

/// Whether the container is an image that already lies on the cluster.
bool is_image_on_cluster(const std::string& container);

}  // namespace jsub::environment
