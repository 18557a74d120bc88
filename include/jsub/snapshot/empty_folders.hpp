#pragma once

#include <array>
#include <optional>

#include "jsub/snapshot/git.hpp"
#include "jsub/snapshot/ignore_rules.hpp"

namespace jsub::snapshot {

/// A folder from which no file is sent.
struct BareFolder {
    std::string path;
    /// Of the repository that it lies in.
    const GitListing* git;
    /// What .jsubignore says of it, or of a folder above.
    std::optional<Verdict> verdict;
};

constexpr std::array<std::string_view, 2> environment_signs = {"pyvenv.cfg", "conda-meta"};

/// Whether the folder is a Python or conda environment, which is never sent unasked.
bool is_environment(const fs::path& folder);

/// The folders that a job must get although they bring no file: those of `bare` that are not ignored, and the wholly
/// empty ones under them. Throws if one of them cannot be read.
Strings find_empty_folders(const fs::path& project, std::vector<BareFolder> bare, const IgnoreRules& rules);

}  // namespace jsub::snapshot
