#include <fmt/format.h>

#include <cctype>
#include <map>

#include "jsub/jobfile/sections.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/url.hpp"

namespace jsub::jobfile {
namespace {

Dataset read_dataset_keys(Document& document, const YAML::Node& item) {
    Dataset dataset;
    const auto into = [&](std::string& field) {
        return [&document, &field](const YAML::Node& value) { field = document.text(value); };
    };
    const auto read_stage = [&](const YAML::Node& value) {
        if (!YAML::convert<bool>::decode(value, dataset.stage))
            document.fail(value, "`stage` must be true or false", "Write `stage: true`.");
    };
    document.read_keys(item, "a dataset",
                       {{"name", into(dataset.name)},
                        {"path", into(dataset.path)},
                        {"url", into(dataset.url)},
                        {"sha256", into(dataset.sha256)},
                        {"stage", read_stage}});
    dataset.sha256 = to_lower(dataset.sha256);
    return dataset;
}

Dataset read_dataset(Document& document, const YAML::Node& item) {
    Dataset dataset = item.IsMap() ? read_dataset_keys(document, item) : Dataset{document.text(item)};
    if (!item.IsMap() && (dataset.name.starts_with('/') || dataset.name.starts_with("~/")))
        std::swap(dataset.name, dataset.path);
    if (!item.IsMap() && is_url(dataset.name)) std::swap(dataset.name, dataset.url);
    if (dataset.name.empty()) dataset.name = (fs::path(dataset.path) / "").parent_path().filename();
    if (dataset.name.empty()) dataset.name = split(url_file_name(dataset.url), '.').front();

    if (!dataset.url.empty() && !dataset.path.empty())
        document.fail(item, "a dataset has a `url` or a `path`, not both", "Remove one of them.");
    if (dataset.url.empty() && !dataset.sha256.empty())
        document.fail(item, "`sha256` is for a dataset that has a `url`", "Add that, or remove this.");
    if (!dataset.url.empty() && !is_url(dataset.url))
        document.fail(item, fmt::format("'{}' is not a URL", dataset.url), "Start it with https://.");
    if (!dataset.url.empty() &&
        (dataset.sha256.size() != 64 || dataset.sha256.find_first_not_of("0123456789abcdef") != std::string::npos)) {
        document.fail(item, "a dataset from a URL needs its checksum, 64 hexadecimal digits",
                      "Write {name: NAME, url: URL, sha256: SUM}, with the SUM that `sha256sum FILE` prints.");
    }
    if (is_among(dataset.name, Strings{"", ".", "..", "slurm_log"}) || contains(dataset.name, "/")) {
        document.fail(item, fmt::format("'{}' cannot be the name of a dataset", dataset.name),
                      "Give a plain name, or {name: NAME, path: PATH}.");
    }
    return dataset;
}

}  // namespace

std::string Dataset::variable() const {
    std::string suffix = to_upper(name);
    std::ranges::replace_if(
        suffix, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return "JSUB_DATASET_" + suffix;
}

std::vector<Dataset> read_datasets(Document& document, const YAML::Node& node) {
    std::vector<Dataset> datasets;
    std::map<std::string, Dataset> by_variable;
    for (const YAML::Node& item : document.items(node)) {
        const Dataset dataset = read_dataset(document, item);
        const auto [earlier, is_new] = by_variable.emplace(dataset.variable(), dataset);
        if (is_new) {
            datasets.push_back(dataset);
        } else if (earlier->second != dataset) {
            document.fail(item,
                          fmt::format("the datasets '{}' and '{}' would share {}", earlier->second.name, dataset.name,
                                      earlier->first),
                          "Give one of them another `name`.");
        }
    }
    return datasets;
}

}  // namespace jsub::jobfile
