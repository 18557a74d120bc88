#include "jsub/snapshot/git.hpp"

#include <fmt/format.h>

#include "jsub/util/error.hpp"
#include "jsub/util/process.hpp"

namespace jsub::snapshot {
namespace {

// Naming the git folder lets git read a repository of another owner, so nothing in its config may run.
// Names come as they are on disk, also on macOS.
ProcessResult run_git(const fs::path& folder, const fs::path& git_folder, const fs::path& work_tree,
                      const Strings& arguments) {
    Command command{{"git", "-C", folder, "--git-dir", git_folder, "--work-tree", work_tree}};
    for (const char* setting : {"core.fsmonitor=", "core.precomposeUnicode=false", "core.ignoreCase=false"}) {
        command.words.insert(command.words.end(), {"-c", setting});
    }
    command.words.insert(command.words.end(), arguments.begin(), arguments.end());
    for (const char* name : {"GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"})
        command.environment[name] = std::nullopt;
    return run_process(command);
}

ProcessResult list_files(const fs::path& folder, const fs::path& git_folder, const fs::path& work_tree) {
    return run_git(folder, git_folder, work_tree, {"ls-files", "-z", "--cached", "--others", "--exclude-standard"});
}

std::string listing_or_throw(ProcessResult result, const fs::path& folder) {
    if (result.status == 0) return std::move(result.output);
    throw Error(Fault::failed, fmt::format("git cannot list the files in {}: {}", folder.string(), trim(result.error)),
                "Run `git status` there to see what is wrong.");
}

std::optional<fs::path> find_work_tree(fs::path folder) {
    std::error_code unreadable;
    while (!fs::exists(folder / ".git", unreadable)) {
        if (folder == folder.parent_path()) return std::nullopt;
        folder = folder.parent_path();
    }
    return folder;
}

}  // namespace

std::string list_with_git(const fs::path& folder, const fs::path& scratch) {
    if (const auto top = find_work_tree(folder)) {
        const fs::path git_folder = *top / ".git";
        ProcessResult listed = list_files(folder, git_folder, *top);
        // A copied submodule has a `.git` that leads nowhere.
        const bool is_repository = !contains(listed.error, "not a git repository");
        const bool is_ignored =
            *top != folder && run_git(folder, git_folder, *top, {"check-ignore", "-q", "--no-index", "."}).status == 0;
        if (is_repository && !is_ignored && (listed.status != 0 || !listed.output.empty())) {
            return listing_or_throw(std::move(listed), folder);
        }
    }
    if (!fs::exists(scratch / "HEAD")) {
        for (const char* name : {"objects", "refs"}) make_private_folder(scratch / name);
        replace_file(scratch / "HEAD", "ref: refs/heads/main\n");
    }
    return listing_or_throw(list_files(folder, scratch, folder), folder);
}

}  // namespace jsub::snapshot
