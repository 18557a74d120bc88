#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "jsub/backend/cluster.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Ended runs, by token.
struct CleanPlan {
    /// These lose only the source that they did not change.
    Strings trim;
    /// These go whole, with their results.
    Strings remove;
    Strings removed_ids;
    /// What could not be removed, and why.
    Strings failures = {};
};

/// Results go only for the jobs in `ids`, or for those that ended longer ago than `age`.
CleanPlan plan_clean(backend::Cluster& cluster, const job::Ids& ids, std::optional<std::chrono::seconds> age);

/// Counts by kind: `source`, `packs`, `environments`, `runs` and `leftovers`.
/// With `apply` it removes them, and counts only what has gone.
/// Runs that a live job comes after are spared, and leave the plan.
std::map<std::string, backend::Amount> clean(backend::Cluster& cluster, CleanPlan& plan, bool apply);

}  // namespace jsub::ops
