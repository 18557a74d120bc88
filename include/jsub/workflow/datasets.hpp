#pragma once

#include <vector>

#include "jsub/jobfile/spec.hpp"
#include "jsub/workflow/cluster.hpp"

namespace jsub::workflow {

/// Where each dataset lies on the cluster, or will. Asks the site's catalogue, if it has one.
Strings locate_datasets(Cluster& cluster, const std::vector<jobfile::Dataset>& datasets);

/// Acts on a reply that says that a dataset is missing: fetches and relays it if it has a URL, and otherwise throws.
void supply_dataset(Cluster& cluster, const std::vector<jobfile::Dataset>& datasets, const remote::Reply& reply);

}  // namespace jsub::workflow
