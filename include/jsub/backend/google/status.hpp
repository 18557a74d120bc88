#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/status.hpp"

namespace jsub::backend::google {

Status read_status(Cloud& cloud, const StatusQuery& query);

}  // namespace jsub::backend::google
