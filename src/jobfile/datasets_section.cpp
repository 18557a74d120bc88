#include <fmt/format.h>

#include <cctype>
#include <map>

#include "jsub/jobfile/sections.hpp"

namespace jsub::jobfile {

std::string Dataset::variable() const {
    std::string suffix = to_upper(name);
    std::ranges::replace_if(
        suffix, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return "JSUB_DATASET_" + suffix;
}

std::vector<Dataset> read_datasets(Document& document, const YAML::Node& node) {
    std::vector<Dataset> datasets;
    std::map<std::string, std::string> names_by_variable;
    for (const YAML::Node& item : document.items(node)) {
        Dataset dataset;
        const auto read_name = [&](const YAML::Node& value) { dataset.name = document.text(value); };
        if (item.IsMap()) {
            document.read_keys(item, "a dataset", {{"name", read_name}});
        } else {
            read_name(item);
        }
        if (is_among(dataset.name, Strings{"", ".", ".."}) || contains(dataset.name, "/")) {
            document.fail(item, fmt::format("'{}' cannot be the name of a dataset", dataset.name),
                          "Give the name of a folder in the cluster's dataset_dir.");
        }
        const auto [earlier, is_new] = names_by_variable.emplace(dataset.variable(), dataset.name);
        if (is_new) {
            datasets.push_back(dataset);
        } else if (earlier->second != dataset.name) {
            document.fail(
                item,
                fmt::format("the datasets '{}' and '{}' would share {}", earlier->second, dataset.name, earlier->first),
                "Keep one of them.");
        }
    }
    return datasets;
}

}  // namespace jsub::jobfile
