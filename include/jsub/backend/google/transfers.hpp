#pragma once

#include "jsub/backend/files.hpp"
#include "jsub/backend/google/cloud.hpp"

namespace jsub::backend::google {

/// Objects by the paths that they are to have in a folder.
using Downloads = std::map<std::string, Object>;

/// Fetches those that differ in size or time. See `keep_edits`.
Copied download_objects(Cloud& cloud, const Downloads& wanted, const fs::path& folder,
                        const std::set<std::string>& edited);

/// As `Files::upload`.
Copied upload_files(Cloud& cloud, const Copy& copy, bool mirror);

}  // namespace jsub::backend::google
