#include "jsub/environment/image.hpp"

#include <fmt/format.h>
#include <glob.h>

#include "jsub/environment/inputs.hpp"
#include "jsub/jobfile/definition.hpp"
#include "jsub/project/environment_files.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/url.hpp"

namespace jsub::environment {
namespace {

Strings glob_in(const fs::path& base, const std::string& pattern) {
    std::string escaped;
    for (const char c : base.string()) escaped.append(contains("*?[\\", {&c, 1}) ? "\\" : "") += c;
    glob_t found{};
    glob((escaped + '/' + pattern).c_str(), 0, nullptr, &found);
    Strings paths;
    for (size_t i = 0; i < found.gl_pathc; ++i) paths.push_back(fs::path(found.gl_pathv[i]).lexically_relative(base));
    globfree(&found);
    return paths;
}

}  // namespace

ImageRecipe make_image_recipe(const std::string& container, const fs::path& folder) {
    ImageRecipe recipe;
    recipe.description = recipe.image = container;
    if (is_url(container)) {
        recipe.description = shown_url(container);
        return recipe;
    }
    if (!fs::is_regular_file(folder / container)) {
        throw Error(
            Fault::usage, fmt::format("the container '{}' is no file in the project", container),
            fmt::format("For an image in a registry, write docker://{}. A path on the cluster starts with / or ~.",
                        container));
    }
    recipe.image = project::path_in_project(folder, "", container);
    recipe.method = jobfile::is_definition_name(container) ? ImageRecipe::Method::build : ImageRecipe::Method::copy;
    if (contains(to_lower(container), "dockerfile")) {
        throw Error(Fault::usage, "clusters cannot build a Dockerfile",
                    "Push the image to a registry and name it as docker://NAME, or write a .def recipe.");
    }
    add_input_files(recipe.inputs, folder, recipe.image);
    if (recipe.method == ImageRecipe::Method::copy) return recipe;

    // People build from the recipe's folder or from the project's.
    const Strings sources = jobfile::definition_sources(project::read_small_file(folder / recipe.image));
    const fs::path beside = fs::path(recipe.image).parent_path();
    if (std::ranges::none_of(sources,
                             [&](const std::string& source) { return glob_in(folder / beside, source).empty(); }))
        recipe.context = beside;
    for (const std::string& source : sources) {
        const Strings matches = glob_in(folder / recipe.context, source);
        for (const std::string& match : matches.empty() ? Strings{source} : matches)
            add_input_files(recipe.inputs, folder, project::path_in_project(folder, recipe.context, match));
    }
    return recipe;
}

bool is_image_on_cluster(const std::string& container) {
    return container.starts_with('/') || container.starts_with('~');
}

}  // namespace jsub::environment
