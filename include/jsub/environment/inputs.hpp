#pragma once

#include <set>

#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::environment {

/// The project's files that a build reads, and the hash of each.
using HashedInputs = std::vector<std::pair<std::string, std::string>>;

/// Adds a file or a folder of the project, and what a link leads to.
void add_input_files(std::set<std::string>& paths, const fs::path& folder, const std::string& path);

HashedInputs hash_inputs(const fs::path& folder, const std::set<std::string>& paths);

/// Streams the files as an archive. If one has changed since it was hashed, the archive is cut short and this throws.
void archive_inputs(const HashedInputs& inputs, const fs::path& folder, const Sink& sink,
                    const std::function<void(std::uint64_t done, std::uint64_t total)>& on_progress);

}  // namespace jsub::environment
