#pragma once

#include "jsub/backend/environments.hpp"
#include "jsub/backend/google/cloud.hpp"

namespace jsub::backend::google {

/// Rents a VM that runs the same script as a host would, and waits until it has stored the build.
void build_on_vm(Cloud& cloud, const BuildRequest& request);

}  // namespace jsub::backend::google
