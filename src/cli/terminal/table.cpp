#include "jsub/cli/terminal/table.hpp"

#include <fmt/chrono.h>

#include <numeric>

#include "jsub/slurm/duration.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

constexpr size_t gap = 2;
constexpr size_t narrowest_elastic = 8;

std::vector<size_t> column_widths(const std::vector<Column>& columns, const std::vector<Row>& rows,
                                  std::optional<size_t> limit) {
    std::vector<size_t> widths(columns.size());
    for (const Row& row : rows) {
        for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i].text));
    }
    for (size_t total = std::accumulate(widths.begin(), widths.end(), gap * (widths.size() - 1));
         limit && total > *limit; --total) {
        size_t* widest = nullptr;
        for (size_t i = 0; i < widths.size(); ++i) {
            const bool can_shrink = columns[i].kind == Column::Kind::elastic && widths[i] > narrowest_elastic;
            if (can_shrink && (widest == nullptr || widths[i] > *widest)) widest = &widths[i];
        }
        if (widest == nullptr) break;
        --*widest;
    }
    return widths;
}

}  // namespace

std::string format_table(const std::vector<Column>& columns, std::vector<Row> rows, const Stream& stream) {
    for (Row& row : rows) {
        for (Cell& cell : row) cell.text = printable(cell.text);
    }
    Row titles;
    for (const Column& column : columns) titles.push_back({column.title, Style::dim});
    if (!columns.front().title.empty()) rows.insert(rows.begin(), titles);

    const std::vector<size_t> widths = column_widths(columns, rows, stream.width());
    std::string table;
    for (const Row& row : rows) {
        std::string line;
        for (size_t i = 0; i < row.size(); ++i) {
            const std::string text = fit_width(row[i].text, widths[i]);
            const std::string padding(widths[i] - display_width(text), ' ');
            const std::string styled = stream.styled(row[i].style, text);
            line.append(columns[i].kind == Column::Kind::number ? padding + styled : styled + padding).append(gap, ' ');
        }
        table.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
    }
    return table;
}

std::string format_moment(std::int64_t time, std::int64_t now) {
    if (time == 0) return "";
    const std::tm then = local_time(time);
    const std::tm today = local_time(now);
    if (then.tm_year != today.tm_year) return fmt::format("{:%Y-%m-%d}", then);
    return then.tm_yday == today.tm_yday ? fmt::format("{:%H:%M}", then) : fmt::format("{:%b %d %H:%M}", then);
}

std::string format_future(std::int64_t time, std::int64_t now) {
    if (time - now < 30) return "now";
    const std::int64_t step = time - now > 24 * 3600 - 60 ? 3600 : 60;
    const std::chrono::seconds wait((time - now + step / 2) / step * step);
    return fmt::format("in {} ({})", slurm::duration_in_words(wait), format_moment(time, now));
}

}  // namespace jsub::cli
