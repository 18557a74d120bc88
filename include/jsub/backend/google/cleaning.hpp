#pragma once

#include <set>

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/store.hpp"

namespace jsub::backend::google {

/// Removes the objects, unless it is only to measure them.
Amount remove_objects(Cloud& cloud, const std::vector<Object>& objects, bool apply);

/// As `Store::clean`. A work folder in the bucket has no unchanged source, so `trim` is only measured.
CleanReport clean_bucket(Cloud& cloud, const Strings& trim, const Strings& remove, bool apply);

/// The paths of the archives and the builds that these runs use.
std::set<std::string> needs_of(Cloud& cloud, const Strings& tokens);

}  // namespace jsub::backend::google
