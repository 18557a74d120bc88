#pragma once

#include <vector>

#include "jsub/job/report.hpp"

namespace jsub::backend {

/// The argument of `squeue --Format` that `parse_queue` reads.
std::string queue_format();

std::vector<job::Report> parse_queue(std::string_view output);

/// The argument of `sacct --format` that `parse_accounting` reads, when `field_separator` is the delimiter.
std::string accounting_format();

std::vector<job::Report> parse_accounting(std::string_view output);

std::string queue_entry_format();

std::vector<job::QueueEntry> parse_queue_entries(std::string_view output);

}  // namespace jsub::backend
