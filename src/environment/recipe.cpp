#include "jsub/environment/recipe.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <set>

#include "jsub/config/store.hpp"
#include "jsub/jobfile/definition.hpp"
#include "jsub/jobfile/requirements.hpp"
#include "jsub/project/environment_files.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/http.hpp"

namespace jsub::environment {
namespace {

void add_input_files(std::set<std::string>& paths, const fs::path& folder, const std::string& path) {
    // What a named link leads to goes along.
    if (fs::is_symlink(folder / path)) {
        paths.insert(path);
        const fs::path target = fs::read_symlink(folder / path);
        if (target.is_absolute())
            throw Error(Fault::usage,
                        fmt::format("the environment needs {}, a link that would lead nowhere on the cluster", path),
                        "Name the file itself, or make the link relative.");
        return add_input_files(paths, folder, project::path_in_project(folder, fs::path(path).parent_path(), target));
    }
    if (!fs::is_directory(folder / path)) {
        paths.insert(path);
        return;
    }
    for (auto entry = fs::recursive_directory_iterator(folder / path); entry != fs::recursive_directory_iterator();
         ++entry) {
        if (entry->path().filename() == ".git") {
            entry.disable_recursion_pending();
        } else if (entry->is_symlink() || entry->is_regular_file()) {
            paths.insert(entry->path().lexically_normal().lexically_relative(folder));
        }
    }
}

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

std::set<std::string> describe_conda(Recipe& recipe, const jobfile::Environment& environment, const fs::path& folder) {
    std::set<std::string> packages(environment.dependencies.begin(), environment.dependencies.end());
    if (!environment.pip.empty() || !environment.project_installs.empty()) packages.insert("pip");
    // With these, a job can install the project without an index.
    if (!environment.project_installs.empty()) packages.insert({"setuptools", "wheel"});
    recipe.method = Recipe::Method::conda;
    recipe.channels = channels_for(environment);
    recipe.packages.assign(packages.begin(), packages.end());
    recipe.pip = environment.pip;
    Strings described = environment.dependencies;
    std::ranges::copy_if(environment.pip, std::back_inserter(described),
                         [](const std::string& line) { return !line.starts_with('-') && !contains(line, "://"); });
    recipe.description = some_of(described, 8);

    std::set<std::string> paths;
    for (const std::string& line : environment.pip) {
        if (const auto local = jobfile::parse_local_requirement(line))
            add_input_files(paths, folder, project::path_in_project(folder, "", local->path));
    }
    return paths;
}

std::set<std::string> describe_image(Recipe& recipe, const std::string& container, const fs::path& folder) {
    recipe.description = recipe.image = container;
    if (is_url(container)) {
        recipe.description = shown_url(container);
        recipe.method = Recipe::Method::pull;
        return {};
    }
    if (!fs::is_regular_file(folder / container)) {
        throw Error(
            Fault::usage, fmt::format("the container '{}' is no file in the project", container),
            fmt::format("For an image in a registry, write docker://{}. A path on the cluster starts with / or ~.",
                        container));
    }
    recipe.image = project::path_in_project(folder, "", container);
    recipe.method = jobfile::is_definition_name(container) ? Recipe::Method::build : Recipe::Method::copy;
    if (contains(to_lower(container), "dockerfile")) {
        throw Error(Fault::usage, "clusters cannot build a Dockerfile",
                    "Push the image to a registry and name it as docker://NAME, or write a .def recipe.");
    }
    std::set<std::string> paths;
    add_input_files(paths, folder, recipe.image);
    if (recipe.method == Recipe::Method::copy) return paths;

    // People build from the recipe's folder or from the project's.
    const Strings sources = jobfile::definition_sources(project::read_small_file(folder / recipe.image));
    const fs::path beside = fs::path(recipe.image).parent_path();
    if (std::ranges::none_of(sources,
                             [&](const std::string& source) { return glob_in(folder / beside, source).empty(); }))
        recipe.context = beside;
    for (const std::string& source : sources) {
        const Strings matches = glob_in(folder / recipe.context, source);
        for (const std::string& match : matches.empty() ? Strings{source} : matches)
            add_input_files(paths, folder, project::path_in_project(folder, recipe.context, match));
    }
    return paths;
}

// An image may have gigabytes, so hashes are kept for as long as the stamps hold.
std::vector<std::pair<std::string, std::string>> hash_inputs(const fs::path& folder,
                                                             const std::set<std::string>& paths) {
    if (paths.empty()) return {};
    const fs::path cache = config::cache_folder() / "hashes" / project::project_key(folder);
    const std::string before = read_file(cache).value_or("");
    std::map<std::string, snapshot::HashedFile> known;
    for (const snapshot::Layer& layer : snapshot::parse_index(before)) {
        for (const snapshot::HashedFile& file : layer.files) known[file.path] = file;
    }
    snapshot::Layer now{"inputs"};
    std::vector<std::pair<std::string, std::string>> hashes;
    for (const std::string& path : paths) {
        const bool is_known = known.contains(path) && known[path].stamp == snapshot::stamp_at(folder / path);
        const auto file = is_known ? known[path] : snapshot::hash_file(folder, path);
        if (!file) throw snapshot::ChangingFile(path);
        now.files.push_back(*file);
        hashes.emplace_back(path, file->hash);
    }
    if (const std::string after = snapshot::format_index({now}); after != before) replace_file(cache, after);
    return hashes;
}

}  // namespace

Strings channels_for(const jobfile::Environment& environment) {
    Strings channels = environment.channels;
    const bool is_closed = std::erase(channels, "nodefaults") > 0;
    // A channel such as `pytorch` has no Python of its own. conda would fill that gap from `defaults`.
    const bool stands_alone = std::ranges::any_of(channels, [](const std::string& channel) {
        return channel == "conda-forge" || channel == "defaults" || is_url(channel) || channel.starts_with('/');
    });
    if (channels.empty() || (!is_closed && !stands_alone)) channels.emplace_back("conda-forge");
    return channels;
}

bool is_image_on_cluster(const std::string& container) {
    return container.starts_with('/') || container.starts_with('~');
}

Recipe make_recipe(const jobfile::Environment& environment, const fs::path& folder) {
    Recipe recipe;
    if (!environment.container.empty() && !is_image_on_cluster(environment.container)) {
        recipe.files = hash_inputs(folder, describe_image(recipe, environment.container, folder));
    } else if (environment.has_packages() || (environment.create_if_missing && environment.uses_conda())) {
        recipe.files = hash_inputs(folder, describe_conda(recipe, environment, folder));
    } else {
        return recipe;
    }
    Strings content = {join(recipe.channels, "\n"), join(recipe.packages, "\n"), join(recipe.pip, "\n"), recipe.image,
                       recipe.context};
    for (const auto& [path, hash] : recipe.files) content.push_back(hash + path);
    // An empty environment has nothing but its name.
    if (recipe.method == Recipe::Method::conda && !environment.has_packages()) content.push_back(environment.name);
    recipe.key = short_hash(join(content, "\n\n"));
    return recipe;
}

}  // namespace jsub::environment
