#include <fmt/format.h>

#include "jsub/jobfile/sections.hpp"

namespace jsub::jobfile {
namespace {

// conda would read a leading dash as an option.
std::string read_conda_word(Document& document, const YAML::Node& node, std::string_view what) {
    std::string text = document.text(node);
    if (text.starts_with('-')) {
        document.fail(node, fmt::format("'{}' is not {}", text, what),
                      "Put a space after the dash that starts an item.");
    }
    return text;
}

void read_dependency(Document& document, const YAML::Node& item, Environment& environment) {
    if (item.IsMap() ? item.size() == 0 : item.Scalar() == "{}") {
        environment.create_if_missing = true;
        return;
    }
    if (!item.IsMap()) {
        environment.dependencies.push_back(read_conda_word(document, item, "a package"));
        return;
    }
    for (const auto& [key, value] : document.entries(item, "a dependency")) {
        if (key.Scalar() == "pip") {
            std::ranges::copy(document.texts(value), std::back_inserter(environment.pip));
            continue;
        }
        const std::string version = document.text(value);
        const bool has_operator = version.empty() || contains("=<>!~", version.substr(0, 1));
        environment.dependencies.push_back(read_conda_word(document, key, "a package") + (has_operator ? "" : "=") +
                                           version);
    }
}

}  // namespace

Environment read_environment(Document& document, const YAML::Node& node) {
    Environment environment;
    const auto read_channels = [&](const YAML::Node& list) {
        for (const YAML::Node& item : document.items(list))
            environment.channels.push_back(read_conda_word(document, item, "a channel"));
    };
    const auto read_dependencies = [&](const YAML::Node& list) {
        for (const YAML::Node& item : document.items(list)) read_dependency(document, item, environment);
    };
    document.read_keys(node, "`environment`",
                       {
                           {"name", [&](const YAML::Node& value) { environment.name = document.text(value); }},
                           {"channels", read_channels},
                           {"dependencies", read_dependencies},
                       },
                       where_key_belongs);
    std::erase(environment.channels, "");
    std::erase(environment.dependencies, "");

    const std::string& name = environment.name;
    const bool is_path = contains(name, "/") || name == "." || name == "..";
    if (is_path && (environment.needs_build() || environment.create_if_missing)) {
        document.fail(node["name"], fmt::format("'{}' is a path, and jsub builds only environments of its own", name),
                      "Give a plain name, or remove `dependencies` to use that environment as it is.");
    }
    return environment;
}

}  // namespace jsub::jobfile
