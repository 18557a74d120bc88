#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

#include "jsub/util/files.hpp"

namespace jsub::snapshot {

/// Starts the name of the folder in which a download holds the files that it replaces. No scan takes it.
inline const std::string backup_prefix = ".jsub-replaced-";

/// What stat says of a file. If all of it is as before, so are the bytes.
struct Stamp {
    std::uint64_t size = 0;
    std::uint64_t mode = 0;
    std::uint64_t inode = 0;
    std::int64_t modified_ns = 0;
    std::int64_t changed_ns = 0;

    /// As an archive stores it.
    [[nodiscard]] std::time_t modified_seconds() const {
        return std::max<std::int64_t>(modified_ns / 1'000'000'000, 0);
    }

    bool operator==(const Stamp&) const = default;
};

Stamp stamp_of(const struct stat& status);

/// All zero if there is no such file.
Stamp stamp_at(const fs::path& path);

/// A regular file or a symlink, by its path in the project.
struct File {
    std::string path;
    Stamp stamp;
    /// git tracks it, or .jsubignore names it.
    bool is_asked_for = false;
};

struct Limits {
    std::uint64_t bytes;
    std::uint64_t files;
};

/// The files of a project that a job gets.
struct Scan {
    fs::path folder;
    /// Sorted by path.
    std::vector<File> files;
    std::uint64_t bytes = 0;
    /// A folder stands for all that is in it, and ends in a slash.
    Strings left_out;
    Strings links_leading_out;
    /// Links within the project to something that is not sent.
    Strings dangling_links;
    Strings unfetched_submodules;
    /// Each as `./PATH`.
    Strings empty_folders;
    /// What `inspect_contents` has found.
    Strings private_files;
    Strings lfs_pointers;
};

/// Whether the link at `path` in some folder leads out of that folder.
bool leads_out(const fs::path& path, const fs::path& target);

/// Throws if the folder is a home, or the project is past the limits. `scratch` is a folder for git's use.
/// The files in `withheld` are passed over in silence.
/// `known_folders` may name those that an earlier scan has entered, each with a last slash. They are read side by side
/// while git runs, and so is that function called.
Scan scan_project(const fs::path& folder, const Limits& limits, const fs::path& scratch, const Strings& withheld = {},
                  const std::function<Strings()>& known_folders = {});

}  // namespace jsub::snapshot
