#include "jsub/snapshot/folder_listing.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <cerrno>
#include <memory>

#include "jsub/snapshot/empty_folders.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::snapshot {

FolderListing list_folder(const fs::path& project, const std::string& prefix) {
    throw_if_interrupted();
    const std::string location = project.native() + '/' + prefix;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(location.c_str()), closedir);
    if (!folder) return {{}, false, false, errno};

    FolderListing listing;
    while (const dirent* entry = readdir(folder.get())) {
        const std::string_view name = entry->d_name;
        listing.has_git = listing.has_git || name == ".git";
        listing.may_be_environment = listing.may_be_environment || is_among(name, environment_signs);
        if (name == "." || name == ".." || name == ".git" || name == ".jsub-partial" || name.starts_with(backup_prefix))
            continue;
        struct stat status {};
        if (fstatat(dirfd(folder.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            if (errno != ENOENT) throw_errno("cannot read " + location + entry->d_name);
        } else if (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode) || S_ISLNK(status.st_mode)) {
            listing.entries.push_back({prefix + entry->d_name, stamp_of(status)});
            if (S_ISDIR(status.st_mode)) listing.entries.back().path += '/';
        }
    }
    std::ranges::sort(listing.entries, {}, &File::path);
    return listing;
}

}  // namespace jsub::snapshot
