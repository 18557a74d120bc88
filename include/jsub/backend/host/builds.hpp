#pragma once

#include "jsub/backend/environments.hpp"
#include "jsub/backend/host/host.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// Builds an environment or an image for jobs.
void build_on_host(Host& host, const BuildRequest& request);

/// Builds the project's conda environment, with the project in it, on a host that is this machine. Returns its prefix.
fs::path install_environment(Host& host, const project::Project& project, bool rebuild);

}  // namespace jsub::backend
