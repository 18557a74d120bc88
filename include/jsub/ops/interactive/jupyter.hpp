#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/ops/submit/submit.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

/// The live JupyterLab job of that project's folder, if it has one.
std::optional<backend::LiveTask> find_jupyter(backend::Cluster& cluster, const fs::path& folder);

/// Queues JupyterLab in the project's environment and resources.
Submitted submit_jupyter(backend::Cluster& cluster, project::Project project, const plan::Overrides& overrides);

/// Opens the URL in the user's browser, by way of a private file, since other users can read a command line.
void open_in_browser(const std::string& url);

}  // namespace jsub::ops
