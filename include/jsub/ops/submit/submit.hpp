#pragma once

#include <cstdint>
#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/backend/snapshot_upload.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/environment/recipe.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/scan.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// What a submit would do.
struct Preview {
    plan::JobPlan plan;
    std::string script;
    backend::Amount project;
    /// Those of the project's files that the cluster is not known to have.
    std::vector<snapshot::File> to_send;
};

/// The project's files that are no part of its snapshot.
Strings withheld_files(const plan::JobPlan& plan, const environment::Recipe& recipe);

/// These two touch no network.
plan::JobPlan plan_submit(const project::Project& project, const plan::Overrides& overrides,
                          const config::Profile& profile);
Preview preview_submit(const project::Project& project, const plan::Overrides& overrides,
                       const config::Profile& profile, const backend::Events& events);

struct Submitted {
    /// Empty if the job was only staged.
    std::string id;
    std::string slurm_cluster;
    std::string token;
    plan::JobPlan plan;
    std::string log;
    backend::Amount project;
    backend::Amount sent;
    /// A submit that broke off had queued this very job, so no other was.
    bool was_queued_before = false;
};

/// What an interactive job is for.
struct Purpose {
    std::string kind = {};
    /// As in `JobPlan`.
    std::string hold = {};
    /// Makes the run ready on the cluster, and leaves it to the caller to start.
    bool stage_only = false;
};

/// Queues the project's job once, or throws and queues none.
/// Only if it is interrupted, or cannot reach the cluster again, is the outcome left to `report_pending_submits`.
Submitted submit(backend::Cluster& cluster, const project::Project& project, const plan::Overrides& overrides,
                 const Purpose& purpose = {});

}  // namespace jsub::ops
