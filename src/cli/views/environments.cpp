#include "jsub/cli/views/environments.hpp"

#include "jsub/cli/terminal/table.hpp"

namespace jsub::cli {

std::string environments_table(const std::vector<backend::EnvironmentEntry>& entries, const Stream& stream) {
    std::vector<Row> rows;
    for (const auto& [name, key, path, built, description] : entries) {
        rows.push_back({{name.empty() ? "-" : name},
                        {key.empty() ? "-" : key},
                        {key.empty() ? "not by jsub" : format_moment(built, unix_time())},
                        {key.empty() ? path : description}});
    }
    return format_table({{"NAME", Column::Kind::elastic}, {"ID"}, {"BUILT"}, {"CONTENTS", Column::Kind::elastic}}, rows,
                        stream);
}

std::string packages_table(const std::vector<backend::Package>& packages, const Stream& stream) {
    std::vector<Row> rows;
    for (const auto& [name, version, build] : packages) rows.push_back({{name}, {version}, {build}});
    return format_table({{"NAME"}, {"VERSION"}, {"BUILD", Column::Kind::elastic}}, rows, stream);
}

}  // namespace jsub::cli
