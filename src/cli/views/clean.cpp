#include "jsub/cli/views/clean.hpp"

#include "jsub/cli/terminal/table.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {

std::string amounts_table(const Amounts& amounts, const ops::CleanPlan& plan, const Stream& stream) {
    const std::map<std::string, std::string> meanings = {
        {"source", "unchanged source files of ended jobs"},
        {"packs", "archives of code that no kept job needs"},
        {"environments", "environments and images that no kept job or name needs"},
        {"leftovers", "folders of submits that queued no job"},
        {"runs", "jobs, WITH THEIR RESULTS: " + some_of(plan.removed_ids)}};
    std::vector<Row> rows;
    for (const auto& [kind, amount] : amounts) {
        if (amount.files > 0)
            rows.push_back({{format_size(amount.bytes)},
                            {std::to_string(amount.files)},
                            {meanings.at(kind), kind == "runs" ? Style::red : Style::plain}});
    }
    return format_table({{"SIZE", Column::Kind::number}, {"COUNT", Column::Kind::number}, {"WHAT"}}, rows, stream);
}

}  // namespace jsub::cli
