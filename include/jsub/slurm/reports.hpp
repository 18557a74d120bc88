#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/util/text.hpp"

namespace jsub::slurm {

constexpr char field_separator = '\x1f';
constexpr char record_separator = '\x1e';

/// The argument of squeue's or sinfo's `--Format` for these columns, and the rows that it prints.
std::string format_columns(const Strings& names);
std::vector<std::vector<std::string_view>> parse_columns(std::string_view output, size_t count,
                                                         char terminator = record_separator);

/// The items of a list with commas, or none for `(null)`.
Strings parse_list(std::string_view text);

struct Partition {
    std::string name;
    bool is_default = false;
    bool up = true;
    std::string time_limit;
    int nodes = 0;
};

/// Reads `sinfo --noheader --summarize --format '%P %a %l %D'`.
std::vector<Partition> parse_partitions(std::string_view output);

/// Empty for the words by which Slurm says that there is none.
std::string unless_none(std::string_view text);

/// Slurm's estimate of a start, or 0. It counts a year for each job ahead that has no time limit.
std::int64_t credible_start(std::string_view time, std::int64_t now);

}  // namespace jsub::slurm
