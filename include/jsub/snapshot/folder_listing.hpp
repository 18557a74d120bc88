#pragma once

#include "jsub/snapshot/scan.hpp"

namespace jsub::snapshot {

/// What one folder of a project has in it.
struct FolderListing {
    /// Its files, links and folders, in the order of the paths that they lead to. A folder's path ends in a slash.
    std::vector<File> entries;
    bool has_git = false;
    /// It has a name by which `is_environment` knows one.
    bool may_be_environment = false;
    /// Of the failure to open it, if it has failed.
    int error_number = 0;
};

/// `prefix` is the folder's path in the project: empty, or with a last slash.
FolderListing list_folder(const fs::path& project, const std::string& prefix);

}  // namespace jsub::snapshot
