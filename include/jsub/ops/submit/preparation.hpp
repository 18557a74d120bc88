#pragma once

#include "jsub/backend/snapshot_upload.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/environment/recipe.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/scan.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// The spec with the command line's overrides, and with the launcher that the project's scripts call.
jobfile::JobSpec spec_to_submit(const project::Project& project, const plan::Overrides& overrides);

/// Plans that spec as the run `token` on the profile's cluster.
plan::JobPlan plan_project(const project::Project& project, const jobfile::JobSpec& spec,
                           const config::Profile& profile, const std::string& token);

/// Scans and checks the project, and tells the user what they should know about it.
backend::SnapshotUpload prepare_upload(const project::Project& project, const plan::JobPlan& plan,
                                       const environment::Recipe& recipe, const config::Profile& profile,
                                       const backend::Events& events);

/// The project's files that are no part of its snapshot.
Strings withheld_files(const plan::JobPlan& plan, const environment::Recipe& recipe);

/// What a submit would do.
struct Preview {
    plan::JobPlan plan;
    std::string script;
    backend::Amount project;
    /// Those of the project's files that the cluster is not known to have.
    std::vector<snapshot::File> to_send;
};

/// Plans the job for no run in particular.
plan::JobPlan plan_submit(const project::Project& project, const plan::Overrides& overrides,
                          const config::Profile& profile);

/// Touches no network.
Preview preview_submit(const project::Project& project, const plan::Overrides& overrides,
                       const config::Profile& profile, const backend::Events& events);

}  // namespace jsub::ops
