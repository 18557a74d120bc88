#include <fmt/format.h>

#include <map>

#include "jsub/jobfile/hub_address.hpp"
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
                        {"include", [&](const YAML::Node& list) { dataset.include = document.texts(list); }},
                        {"stage", read_stage}});
    dataset.sha256 = to_lower(dataset.sha256);
    return dataset;
}

void check_url(const Document& document, const YAML::Node& item, const Dataset& dataset) {
    constexpr std::string_view hub_pages = "https://huggingface.co/";
    if (!dataset.path.empty())
        document.fail(item, "a dataset has a `url` or a `path`, not both", "Remove one of them.");
    if (!is_url(dataset.url))
        document.fail(item, fmt::format("'{}' is not a URL", dataset.url), "Start it with https:// or hf://.");
    if (dataset.url.starts_with(hub_pages) && !contains(dataset.url, "/resolve/")) {
        document.fail(
            item, "this is the address of a web page",
            fmt::format("For the files, write hf://{}.",
                        split(replace_all(dataset.url.substr(hub_pages.size()), "/tree/", "@"), '?').front()));
    }
    if (dataset.sha256.empty()) return;
    if (is_hub_address(dataset.url))
        document.fail(item, "the hub gives each file's checksum itself",
                      "Remove `sha256`. `@COMMIT` after the name pins the files.");
    if (dataset.sha256.size() != 64 || dataset.sha256.find_first_not_of("0123456789abcdef") != std::string::npos)
        document.fail(item, "a checksum has 64 hexadecimal digits", "Remove it, and submit tells you the line to add.");
}

Dataset read_dataset(Document& document, const YAML::Node& item) {
    Dataset dataset = item.IsMap() ? read_dataset_keys(document, item) : Dataset{document.text(item)};
    if (!item.IsMap() && (dataset.name.starts_with('/') || dataset.name.starts_with("~/")))
        std::swap(dataset.name, dataset.path);
    if (!item.IsMap() && is_url(dataset.name)) std::swap(dataset.name, dataset.url);
    // A bucket's objects are the cloud's own files, and need no fetching.
    if (dataset.url.starts_with("gs://") && dataset.path.empty()) std::swap(dataset.url, dataset.path);
    if (dataset.name.empty()) dataset.name = (fs::path(dataset.path) / "").parent_path().filename();
    if (is_hub_address(dataset.url)) {
        const HubAddress address = document.at_place_of(item, [&] { return parse_hub_address(dataset.url); });
        if (dataset.name.empty()) dataset.name = split(address.repository, '/').back();
    } else if (!dataset.include.empty()) {
        document.fail(item, "`include` is for a dataset whose `url` starts with hf://", "Remove it.");
    }
    if (dataset.name.empty()) dataset.name = split(url_file_name(dataset.url), '.').front();

    if (!dataset.url.empty()) check_url(document, item, dataset);
    if (dataset.url.empty() && !dataset.sha256.empty())
        document.fail(item, "`sha256` is for a dataset that has a `url`", "Add that, or remove this.");
    if (is_among(dataset.name, Strings{"", ".", "..", "slurm_log"}) || contains(dataset.name, "/")) {
        document.fail(item, fmt::format("'{}' cannot be the name of a dataset", dataset.name),
                      "Give a plain name, or {name: NAME, path: PATH}.");
    }
    return dataset;
}

// The hub's client has one folder for each commit.
void check_listed_once(const Document& document, const YAML::Node& item, const Dataset& dataset,
                       const std::vector<Dataset>& earlier) {
    for (const Dataset& other : is_hub_address(dataset.url) ? earlier : std::vector<Dataset>{}) {
        if (!is_hub_address(other.url) || parse_hub_address(other.url) != parse_hub_address(dataset.url)) continue;
        document.fail(item, fmt::format("the dataset '{}' is the same repository", other.name),
                      "Keep one of them, with all the patterns in one `include`.");
    }
}

}  // namespace

std::string Dataset::variable() const {
    return "JSUB_DATASET_" + variable_suffix(name);
}

void read_datasets(Document& document, const YAML::Node& node, std::vector<Dataset>& datasets) {
    std::map<std::string, Dataset> by_variable;
    for (const YAML::Node& item : document.items(node)) {
        const Dataset dataset = read_dataset(document, item);
        const auto [earlier, is_new] = by_variable.emplace(dataset.variable(), dataset);
        if (is_new) {
            std::erase_if(datasets, [&](const Dataset& shared) { return shared.variable() == dataset.variable(); });
            check_listed_once(document, item, dataset, datasets);
            datasets.push_back(dataset);
        } else if (earlier->second != dataset) {
            document.fail(item,
                          fmt::format("the datasets '{}' and '{}' would share {}", earlier->second.name, dataset.name,
                                      earlier->first),
                          "Give one of them another `name`.");
        }
    }
}

}  // namespace jsub::jobfile
