#pragma once

#include <functional>

#include "jsub/backend/cluster.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"

namespace jsub::ops {

/// How a job would fare on one cluster.
struct Prospect {
    std::string cluster;
    /// Why it cannot run there, or why that is not known.
    std::optional<Error> problem = {};
    /// Until it would start, if the scheduler has an estimate.
    std::optional<std::chrono::seconds> wait = {};
    /// An earlier submit of the project broke off there, and did queue a job.
    bool has_earlier_job = false;
    bool costs_money = false;
};

/// The clusters, best first: one that has the job of a submit that broke off, and then by when the job would start.
/// Those within a minute of each other keep their order. A pipeline must fit whole, and its first job decides.
/// Throws if it is not known whether such a submit has queued a job.
std::vector<Prospect> rank_clusters(const Strings& names, const project::Project& project,
                                    const plan::Overrides& overrides, const backend::Events& events);

/// Whether a submit that ended in this error has queued nothing, for a reason that another cluster may not have.
bool may_work_elsewhere(const Error& error);

}  // namespace jsub::ops
