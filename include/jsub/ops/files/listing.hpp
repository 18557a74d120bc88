#pragma once

#include "jsub/backend/cluster.hpp"

namespace jsub::ops {

/// The entries of a folder, or the one file. It also keeps a folder's names for completion.
std::vector<backend::FileEntry> list_files(backend::Cluster& cluster, const std::string& path);

}  // namespace jsub::ops
