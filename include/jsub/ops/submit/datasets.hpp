#pragma once

#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Where each dataset lies on the cluster, or will. Asks the site's catalogue, if it has one.
Strings locate_datasets(backend::Cluster& cluster, const std::vector<jobfile::Dataset>& datasets);

/// Fetches and relays a missing dataset if it has a URL, and otherwise throws.
void supply_dataset(backend::Cluster& cluster, const std::vector<jobfile::Dataset>& datasets,
                    const backend::DatasetMissing& reported);

}  // namespace jsub::ops
