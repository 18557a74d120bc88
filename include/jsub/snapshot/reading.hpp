#pragma once

#include <functional>
#include <optional>
#include <string>

#include "jsub/snapshot/index.hpp"

namespace jsub::snapshot {

/// How reading a file went.
struct Reading {
    enum class Outcome { whole, gone, changed } outcome;
    HashedFile file = {};
};

/// Passes a file's stamp to `on_open`, then its bytes, or a symlink's target, to `sink`.
/// The result's stamp matches no later stat if the file is so fresh that a change might not show in it.
Reading read_project_file(const fs::path& folder, const std::string& path,
                          const std::function<void(const Stamp&)>& on_open, const Sink& sink);

/// The file's hash and stamp, if it is there and holds still.
std::optional<HashedFile> hash_file(const fs::path& folder, const std::string& path);

}  // namespace jsub::snapshot
