#pragma once

#include <string>
#include <vector>

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/setup/site.hpp"

namespace jsub::cli {

/// "FAILED (exit 7)", "PENDING (Resources)"
std::string describe_state(const job::Task& task, const Stream& stream);

/// One row or object for each job. With `each_task`, an array gets one for each of its tasks instead.
std::string jobs_table(const ops::Status& status, bool each_task, const Stream& stream);
Json jobs_json(const std::vector<job::Job>& jobs, bool each_task, const std::string& cluster);

std::string queue_table(const ops::WholeQueue& queue, const Stream& stream);
Json queue_json(const ops::WholeQueue& queue);

}  // namespace jsub::cli
