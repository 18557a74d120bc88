#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

// Paths on the cluster are relative to the user folder, unless they start with `/` or `~`.

struct FileEntry {
    std::string name;
    /// As `ls -l` shows it: `drwxr-xr-x`.
    std::string mode;
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    std::string link_target;
};

/// The entries of a folder, hidden ones too, or the one file. Sorted by name.
std::vector<FileEntry> list_files(backend::Cluster& cluster, const std::string& path);

void read_remote_file(backend::Cluster& cluster, const std::string& path, const Sink& sink);

/// Runs one of the scripts that take `in_path`. If nothing is there, throws with the likeliest name.
transport::Reply query_path(backend::Cluster& cluster, const std::string& path, transport::Request request);

}  // namespace jsub::ops
