#pragma once

#include <string>

#include "jsub/util/files.hpp"

namespace jsub::snapshot {

/// The paths under `folder` that git tracks or would add, each ended by a NUL. A nested repository is one entry.
/// A folder that no repository takes in is listed as if it were a new one, for which `scratch` is used.
std::string list_with_git(const fs::path& folder, const fs::path& scratch);

}  // namespace jsub::snapshot
