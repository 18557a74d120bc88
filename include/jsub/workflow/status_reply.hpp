#pragma once

#include "jsub/workflow/status.hpp"

namespace jsub::workflow {

/// Joins the sections of the status script's reply into jobs. For a list, an array's tasks get no logs.
/// `asked` has the ids that the caller named.
Status read_status(const remote::Reply& reply, const config::Profile& profile, bool is_list, const Strings& asked);

/// The path of a log, as far as it is known before the job starts.
std::string expected_log(const std::string& pattern, const std::string& job, std::optional<slurm::TaskIndex> index,
                         const std::string& raw_id);

}  // namespace jsub::workflow
