#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/slurm/ids.hpp"
#include "jsub/slurm/resources.hpp"
#include "jsub/util/text.hpp"

namespace jsub::slurm {

/// Both halves of Slurm's `code:signal`.
struct Exit {
    int code = 0;
    int signal = 0;

    bool operator==(const Exit&) const = default;
};

/// What squeue or sacct says of a job, an array task, or several waiting tasks. Unknown times are 0.
struct Report {
    JobId id;
    /// The number that `%j` stands for, which differs between the tasks of an array.
    std::string raw_id;
    /// The first word of the state, which may be one that jsub has never heard of.
    std::string state;
    Exit exit;
    int restarts = 0;
    bool may_requeue = false;
    std::int64_t submitted = 0;
    std::int64_t started = 0;
    std::int64_t ended = 0;
    std::string partition;
    std::string nodes;
    std::string reason;
    std::string folder;
    std::string name;
};

/// The argument of `squeue --Format` that `parse_queue` reads.
std::string queue_format();
std::vector<Report> parse_queue(std::string_view output);

/// The argument of `sacct --format` that `parse_accounting` reads, when `field_separator` is the delimiter.
std::string accounting_format();
std::vector<Report> parse_accounting(std::string_view output);

constexpr char field_separator = '\x1f';

/// The argument of squeue's or sinfo's `--Format` for these columns, and the rows that it prints.
std::string format_columns(const Strings& names);
std::vector<std::vector<std::string_view>> parse_columns(std::string_view output, size_t count,
                                                         char terminator = '\x1e');

/// The items of a list with commas, or none for `(null)`.
Strings parse_list(std::string_view text);

/// Anyone's waiting or running job.
struct QueueEntry {
    std::string id;
    std::string user;
    std::string state;
    std::string partition;
    std::int64_t started = 0;
    Resources resources;
    std::string nodes;
    std::string reason;
    std::string name;
};

std::string queue_entry_format();
std::vector<QueueEntry> parse_queue_entries(std::string_view output);

/// Whether a job in this state has stopped, whether or not Slurm will start it again.
bool is_end_state(std::string_view state);

struct Partition {
    std::string name;
    bool is_default = false;
    bool up = true;
    std::string time_limit;
    int nodes = 0;
};

/// Reads `sinfo --noheader --summarize --format '%P %a %l %D'`.
std::vector<Partition> parse_partitions(std::string_view output);

}  // namespace jsub::slurm
