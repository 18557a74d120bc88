#pragma once

#include <cstdint>
#include <string>

#include "jsub/script/plan.hpp"
#include "jsub/snapshot/index.hpp"
#include "jsub/workflow/cluster.hpp"
#include "jsub/workflow/project.hpp"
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

/// Touches no network.
Preview preview_submit(const Project& project, const script::Overrides& overrides, const config::Profile& profile,
                       const Events& events);

struct Submitted {
    std::string id;
    script::JobPlan plan;
    std::string log;
    Amount project;
    Amount sent;
};

/// Queues the project's job once, or throws and queues none.
/// Only if it is interrupted, or cannot reach the cluster again, is the outcome left to `report_pending_submits`.
Submitted submit(Cluster& cluster, const Project& project, const script::Overrides& overrides);

}  // namespace jsub::workflow
