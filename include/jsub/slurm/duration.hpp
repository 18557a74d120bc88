#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace jsub::slurm {

/// Reads sbatch's time formats: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. No limit is zero, as it is to Slurm.
std::optional<std::chrono::seconds> parse_time_limit(std::string_view text);

/// "1 day 12 hours"
std::string duration_in_words(std::chrono::seconds duration);

/// As squeue shows it: "4:05", "12:00:00", "2-00:00:00".
std::string format_duration(std::chrono::seconds duration);

}  // namespace jsub::slurm
