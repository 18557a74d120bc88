#pragma once

#include "jsub/util/files.hpp"

namespace jsub::snapshot {

/// Whether the folder is somebody's home, or holds the user's. Such a folder is never a project.
bool is_home_or_above(const fs::path& folder);

}  // namespace jsub::snapshot
