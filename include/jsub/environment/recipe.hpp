#pragma once

#include <variant>

#include "jsub/environment/conda.hpp"
#include "jsub/environment/image.hpp"
#include "jsub/environment/inputs.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"

namespace jsub::environment {

/// What must be built before a job can be queued.
struct Recipe {
    std::variant<std::monostate, CondaRecipe, ImageRecipe> steps;
    /// Equal contents have equal keys, whatever their names. It is empty if there is nothing to build.
    std::string key;
    HashedInputs files;

    [[nodiscard]] const CondaRecipe* conda() const { return std::get_if<CondaRecipe>(&steps); }
    [[nodiscard]] const ImageRecipe* image() const { return std::get_if<ImageRecipe>(&steps); }
    /// Whether it only stores an image that the project has.
    [[nodiscard]] bool is_copy() const { return image() != nullptr && image()->method == ImageRecipe::Method::copy; }
};

Recipe make_recipe(const jobfile::Environment& environment, const fs::path& folder);

/// What to say of a build at `place` that has failed with this output.
Error build_failure(std::string_view output, const Recipe& recipe, const std::string& place);

}  // namespace jsub::environment
