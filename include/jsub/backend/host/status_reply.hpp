#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// Joins the sections of the status script's reply into jobs. For a list, an array's tasks get no logs.
/// `asked` has the ids that the caller named.
ops::Status read_status(const transport::Reply& reply, const config::Profile& profile, bool is_list,
                        const Strings& asked);

/// The path of a log, as far as it is known before the job starts.
std::string expected_log(const std::string& pattern, const std::string& job, std::optional<slurm::TaskIndex> index,
                         const std::string& raw_id);

}  // namespace jsub::backend
