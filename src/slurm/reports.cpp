#include "jsub/slurm/reports.hpp"

#include <array>
#include <span>

namespace jsub::slurm {

std::string format_columns(const Strings& names) {
    return join(names, std::string{':', '0', field_separator, ','}) + ":0" + record_separator;
}

std::vector<std::vector<std::string_view>> parse_columns(std::string_view output, size_t count, char terminator) {
    std::vector<std::vector<std::string_view>> rows;
    for (const std::string_view record : records(output, terminator)) {
        auto fields = split(record, field_separator, count);
        if (fields.size() != count) continue;
        // Before the first field comes the last record's line end, and perhaps a heading or a wrapper's tool_output.
        fields.front() = split(fields.front(), '\n').back();
        rows.push_back(std::move(fields));
    }
    return rows;
}

Strings parse_list(std::string_view text) {
    return words(replace_all(unless_none(text), ",", " "));
}

std::vector<Partition> parse_partitions(std::string_view output) {
    std::vector<Partition> partitions;
    for (const std::string_view line : records(output)) {
        const Strings fields = words(line);
        if (fields.size() != 4 || !is_digits(fields[3])) continue;
        const bool is_default = fields[0].ends_with('*');
        partitions.push_back({fields[0].substr(0, fields[0].size() - (is_default ? 1 : 0)), is_default,
                              fields[1] == "up", fields[2], parse_number<int>(fields[3]).value_or(0)});
    }
    return partitions;
}

std::string unless_none(std::string_view text) {
    return text == "None" || text == "None assigned" || text == "(null)" ? "" : std::string(text);
}

std::int64_t credible_start(std::string_view time, std::int64_t now) {
    constexpr std::int64_t horizon = std::int64_t{300} * 24 * 60 * 60;
    const std::int64_t start = parse_number(time).value_or(0);
    return start < now + horizon ? start : 0;
}

}  // namespace jsub::slurm
