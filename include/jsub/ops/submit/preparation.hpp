#pragma once

#include <memory>

#include "jsub/backend/runner.hpp"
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

/// One of the jobs that are to run a project's files.
struct JobToSend {
    const project::Project& project;
    const plan::JobPlan& plan;
    const environment::Recipe& recipe;
};

struct ScannedProject {
    /// Null for a frozen project.
    std::shared_ptr<backend::SnapshotUpload> upload;
    snapshot::Origin origin;
};

/// Scans the project once for all its jobs, checks them against it, and tells the user what they should know.
ScannedProject scan_for_jobs(const std::vector<JobToSend>& jobs, const config::Profile& profile,
                             const backend::Events& events);

/// `NAME=VALUE` for each of the job's secrets. Throws if one is not set.
Strings read_secrets(const jobfile::JobSpec& spec);

/// Tells a job from any that has other bytes or options.
std::string fingerprint_of(const project::Project& project, const jobfile::JobSpec& spec,
                           const environment::Recipe& recipe, const backend::SnapshotUpload* upload,
                           const config::Profile& profile);

/// The project's files that are no part of its snapshot.
Strings withheld_files(const plan::JobPlan& plan, const environment::Recipe& recipe);

/// A job that is to be submitted.
struct JobRequest {
    project::Project project;
    plan::Overrides overrides;
};

struct PreviewedJob {
    plan::JobPlan plan;
    std::string script;
    /// What its environment is built from, if it is.
    std::string installs;
    std::optional<backend::Rental> rental = {};
};

/// What a submit would do.
struct Preview {
    std::vector<PreviewedJob> jobs;
    backend::Amount project = {};
    /// Those of the project's files that the cluster is not known to have.
    std::vector<snapshot::File> to_send = {};
};

/// Plans the job for no run in particular.
plan::JobPlan plan_submit(const project::Project& project, const plan::Overrides& overrides,
                          const config::Profile& profile);

/// Touches no network.
Preview preview_submit(const std::vector<JobRequest>& requests, const config::Profile& profile,
                       const backend::Events& events);

}  // namespace jsub::ops
