#pragma once

#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Where each dataset lies on the cluster, or will. Asks the site's catalogue, if it has one.
Strings locate_datasets(backend::Cluster& cluster, const std::vector<jobfile::Dataset>& datasets);

/// Acts on a reply that says that a dataset is missing: fetches and relays it if it has a URL, and otherwise throws.
void supply_dataset(backend::Cluster& cluster, const std::vector<jobfile::Dataset>& datasets,
                    const transport::Reply& reply);

}  // namespace jsub::ops
