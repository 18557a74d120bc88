#pragma once

#include "jsub/workflow/interactive.hpp"

namespace jsub::workflow {

/// The live JupyterLab job of that project's folder, if it has one.
std::optional<LiveTask> find_jupyter(Cluster& cluster, const fs::path& folder);

/// Queues JupyterLab in the project's environment and resources.
Submitted submit_jupyter(Cluster& cluster, Project project, const script::Overrides& overrides);

/// Opens the URL in the user's browser, by way of a private file, since other users can read a command line.
void open_in_browser(const std::string& url);

}  // namespace jsub::workflow
