#pragma once

#include "jsub/jobfile/spec.hpp"
#include "jsub/workflow/cluster.hpp"

namespace jsub::workflow {

/// The profile's `conda` as an absolute path, or empty.
std::string conda_path(const config::Profile& profile);

/// The channels to solve with, in order. `defaults` is among them only if the user put it there.
Strings channels_for(const jobfile::Environment& environment);

/// Tells a script which environment the job wants.
void add_environment_inputs(remote::Request& request, const jobfile::Environment& environment,
                            const config::Profile& profile);

/// Builds the environment unless it is there, and streams the solver's output.
void build_environment(Cluster& cluster, const jobfile::Environment& environment);

/// The error for a name that is not among `existing`.
Error missing_environment(const jobfile::Environment& environment, Strings existing);

}  // namespace jsub::workflow
