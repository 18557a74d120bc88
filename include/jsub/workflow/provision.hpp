#pragma once

#include <string>

#include "jsub/script/plan.hpp"
#include "jsub/workflow/cluster.hpp"
#include "jsub/workflow/recipe.hpp"

namespace jsub::workflow {

/// Tells the submit script what the job is to run in.
void add_environment_inputs(remote::Request& request, const script::JobPlan& plan, const Recipe& recipe,
                            const config::Profile& profile);

/// Builds what a submit's reply has called `unbuilt`, and streams the builder's output.
void build_on_cluster(Cluster& cluster, const remote::Reply& reply, const script::JobPlan& plan, const Recipe& recipe,
                      const fs::path& folder, bool rebuild);

/// Builds the project's conda environment on this machine, and returns its prefix.
fs::path build_here(const jobfile::Environment& environment, const fs::path& folder, bool rebuild,
                    const Events& events);

/// What the user should know about CUDA, given a submit's reply.
Strings notes_on_cuda(const jobfile::JobSpec& spec, const remote::Reply& reply);

}  // namespace jsub::workflow
