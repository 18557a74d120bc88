#include "jsub/cli/views/files.hpp"

#include <fmt/format.h>

#include "jsub/cli/terminal/table.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {

std::string files_table(const std::vector<backend::FileEntry>& entries, bool long_form, const Stream& stream) {
    std::vector<Row> rows;
    for (const backend::FileEntry& entry : entries) {
        const Style style = entry.is_folder() ? Style::bold : entry.is_link() ? Style::cyan : Style::plain;
        if (long_form) {
            rows.push_back({{entry.mode},
                            {format_size(entry.size)},
                            {format_moment(entry.modified, unix_time())},
                            {entry.name + (entry.is_link() ? " -> " + entry.link_target : ""), style}});
        } else {
            rows.push_back({{entry.name, style}});
        }
    }
    return format_table({{}, {"", Column::Kind::number}, {}, {}}, rows, stream);
}

std::string describe_transfer(const ops::Transfer& transfer, std::string_view verb) {
    const std::string place = printable(transfer.destination);
    if (place.empty()) return "The job has made no such files in its work folder.";
    Strings lines;
    if (transfer.files > 0)
        lines.push_back(fmt::format("{} {} ({}) to {}", verb, count_of(transfer.files, "file"),
                                    format_size(transfer.bytes), place));
    if (transfer.deleted > 0)
        lines.push_back(fmt::format("Deleted {} from {}", count_of(transfer.deleted, "file"), place));
    return lines.empty() ? place + " is up to date." : join(lines, "\n");
}

}  // namespace jsub::cli
