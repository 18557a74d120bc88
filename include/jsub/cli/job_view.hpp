#pragma once

#include <string>
#include <vector>

#include "jsub/cli/terminal.hpp"
#include "jsub/workflow/status.hpp"
#include "jsub/workflow/survey.hpp"

namespace jsub::cli {

/// "FAILED (exit 7)", "PENDING (Resources)"
std::string describe_state(const workflow::Task& task, const Stream& stream);

/// One row or object for each job. With `each_task`, an array gets one for each of its tasks instead.
std::string jobs_table(const workflow::Status& status, bool each_task, const Stream& stream);
Json jobs_json(const std::vector<workflow::Job>& jobs, bool each_task, const std::string& cluster);

std::string queue_table(const workflow::WholeQueue& queue, const Stream& stream);
Json queue_json(const workflow::WholeQueue& queue);

}  // namespace jsub::cli
