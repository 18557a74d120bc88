#pragma once

#include <string>

#include "jsub/config/profile.hpp"
#include "jsub/script/plan.hpp"

namespace jsub::script {

/// The sbatch script. Its one argument is the run's folder, so the same job always gives the same text.
std::string render_script(const JobPlan& plan, const config::Profile& profile);

/// The helpers that the script sources.
std::string runtime_helpers();

/// Where a dataset lies on the cluster.
std::string dataset_path(const jobfile::Dataset& dataset, const config::Profile& profile);

}  // namespace jsub::script
