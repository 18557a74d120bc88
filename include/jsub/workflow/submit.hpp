#pragma once

#include <cstdint>
#include <string>

#include "jsub/script/plan.hpp"
#include "jsub/snapshot/index.hpp"
#include "jsub/workflow/cluster.hpp"
#include "jsub/workflow/project.hpp"
#include "jsub/workflow/recipe.hpp"
#include "jsub/workflow/shipment.hpp"

namespace jsub::workflow {

/// What a submit would do.
struct Preview {
    script::JobPlan plan;
    std::string script;
    Amount project;
    /// Those of the project's files that the cluster is not known to have.
    std::vector<snapshot::File> to_send;
};

/// The project's files that are no part of its snapshot.
Strings withheld_files(const script::JobPlan& plan, const Recipe& recipe);

/// These two touch no network.
script::JobPlan plan_submit(const Project& project, const script::Overrides& overrides, const config::Profile& profile);
Preview preview_submit(const Project& project, const script::Overrides& overrides, const config::Profile& profile,
                       const Events& events);

struct Submitted {
    /// Empty if the job was only staged.
    std::string id;
    std::string slurm_cluster;
    std::string token;
    script::JobPlan plan;
    std::string log;
    Amount project;
    Amount sent;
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
Submitted submit(Cluster& cluster, const Project& project, const script::Overrides& overrides,
                 const Purpose& purpose = {});

}  // namespace jsub::workflow
