#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/status.hpp"

namespace jsub::backend::google {

/// Brings the files of `query.metrics` up to date, for the jobs of `status` and those related to them.
void read_metrics(Cloud& cloud, const Status& status, const StatusQuery& query);

}  // namespace jsub::backend::google
