#pragma once

#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/environment/recipe.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Tells the submit script what the job is to run in.
void add_environment_inputs(transport::Request& request, const plan::JobPlan& plan, const environment::Recipe& recipe,
                            const config::Profile& profile);

/// Builds what a submit's reply has called `unbuilt`, and streams the builder's output.
void build_on_cluster(backend::Cluster& cluster, const transport::Reply& reply, const plan::JobPlan& plan,
                      const environment::Recipe& recipe, const fs::path& folder, bool rebuild);

/// Builds the project's conda environment on this machine, and returns its prefix.
fs::path build_here(const jobfile::Environment& environment, const fs::path& folder, bool rebuild,
                    const backend::Events& events);

/// What the user should know about CUDA, given a submit's reply.
Strings notes_on_cuda(const jobfile::JobSpec& spec, const transport::Reply& reply);

}  // namespace jsub::ops
