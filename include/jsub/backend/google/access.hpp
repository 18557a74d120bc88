#pragma once

#include "jsub/backend/google/cloud.hpp"

namespace jsub::backend::google {

/// Returns the project's number. Throws if the APIs, the bucket or the roles are not as jsub needs them, and then
/// gives the gcloud commands that make them so.
std::string check_access(Cloud& cloud);

}  // namespace jsub::backend::google
