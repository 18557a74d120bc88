#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jsub/cli/terminal/terminal.hpp"

namespace jsub::cli {

struct Column {
    std::string title;
    enum class Kind {
        text,
        /// Aligned to the right.
        number,
        /// Cut if the terminal is too narrow.
        elastic
    } kind = Kind::text;
};

struct Cell {
    std::string text;
    Style style = Style::plain;
};

using Row = std::vector<Cell>;

/// Aligned columns under their titles, if they have any. No cell can send a control sequence.
std::string format_table(const std::vector<Column>& columns, std::vector<Row> rows, const Stream& stream);

/// A moment in local time, as short as its distance from `now` allows: "14:05", "Mar 02 14:05" or "2025-03-02".
std::string format_moment(std::int64_t time, std::int64_t now);

/// "now", or "in 2 hours 5 minutes (14:05)".
std::string format_future(std::int64_t time, std::int64_t now);

}  // namespace jsub::cli
