#pragma once

#include <string>
#include <vector>

#include "jsub/util/files.hpp"
#include "jsub/util/process.hpp"

namespace jsub::snapshot {

/// What git tracks or would add under one folder. A nested repository is one entry.
class GitListing {
public:
    enum class Kind { absent, tracked, untracked, on_the_way };

    /// `prefix` is the folder's path in the project, and starts every path that the other functions take and give.
    /// A folder that no repository takes in is listed as if it were a new one, for which `scratch` is used.
    GitListing(const fs::path& project, std::string prefix, const fs::path& scratch);
    GitListing(const GitListing&) = delete;
    GitListing& operator=(const GitListing&) = delete;

    [[nodiscard]] Kind kind_of(std::string_view path) const;
    [[nodiscard]] bool has(std::string_view path) const { return kind_of(path) != Kind::absent; }

    /// Those of the folders that git does not ignore.
    [[nodiscard]] Strings not_ignored(const Strings& folders) const;

private:
    struct Entry {
        std::string_view path;
        Kind kind;
    };

    [[nodiscard]] Command git(const Strings& arguments) const;
    std::string list(const fs::path& scratch);

    fs::path folder_;
    std::string prefix_;
    fs::path git_folder_;
    fs::path work_tree_;
    std::string text_;
    /// Sorted by path.
    std::vector<Entry> entries_;
    mutable size_t next_entry_ = 0;
};

}  // namespace jsub::snapshot
