#pragma once

#include <string>
#include <string_view>

namespace jsub::environment {

/// An Apptainer definition file, as the shell scripts from which Docker or Podman builds the same image.
struct EngineRecipe {
    std::string base;
    /// Copies the `%files`, which the build has put under /.jsub-build.
    std::string files;
    std::string post;
    std::string environment;
    /// Why only Apptainer can build it, if so.
    std::string refusal;
};

/// `context` is the folder in the project that the definition's paths start from.
EngineRecipe translate_definition(std::string_view definition, const std::string& context);

}  // namespace jsub::environment
