#pragma once

#include "jsub/script/plan.hpp"
#include "jsub/workflow/cluster.hpp"

namespace jsub::workflow {

/// Turns `--after` and `--after-any` into an option and a variable of `spec`, and returns the predecessors' tokens.
/// Slurm would run the job at once after one that it has forgotten, so this throws if that failed or never was.
Strings resolve_dependencies(Cluster& cluster, jobfile::JobSpec& spec);

}  // namespace jsub::workflow
