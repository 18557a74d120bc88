#include "jsub/snapshot/git.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/snapshot/sorted_search.hpp"
#include "jsub/util/error.hpp"

namespace jsub::snapshot {
namespace {

std::optional<fs::path> find_work_tree(fs::path folder) {
    std::error_code unreadable;
    while (!fs::exists(folder / ".git", unreadable)) {
        if (folder == folder.parent_path()) return std::nullopt;
        folder = folder.parent_path();
    }
    return folder;
}

[[noreturn]] void fail_listing(const fs::path& folder, std::string_view said) {
    throw Error(Fault::failed, fmt::format("git cannot list the files in {}: {}", folder.string(), trim(said)),
                "Run `git status` there to see what is wrong.");
}

}  // namespace

// Naming the git folder lets git read a repository of another owner, so nothing in its config may run.
// Names come as they are on disk, also on macOS.
Command GitListing::git(const Strings& arguments) const {
    Command command{{"git", "-C", folder_, "--git-dir", git_folder_, "--work-tree", work_tree_}};
    for (const char* setting : {"core.fsmonitor=", "core.precomposeUnicode=false", "core.ignoreCase=false"}) {
        command.words.insert(command.words.end(), {"-c", setting});
    }
    command.words.insert(command.words.end(), arguments.begin(), arguments.end());
    for (const char* name : {"GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"})
        command.environment[name] = std::nullopt;
    command.environment["LC_ALL"] = "C";
    return command;
}

std::string GitListing::list(const fs::path& scratch) {
    const Strings arguments = {"ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"};
    const auto output_of = [&](ProcessResult result) {
        if (result.status != 0) fail_listing(folder_, result.error);
        return std::move(result.output);
    };
    if (const auto top = find_work_tree(folder_)) {
        git_folder_ = *top / ".git";
        work_tree_ = *top;
        ProcessResult listed = run_process(git(arguments));
        // A copied submodule has a `.git` that leads nowhere.
        const bool is_repository = !contains(listed.error, "not a git repository");
        const bool is_ignored =
            *top != folder_ && run_process(git({"check-ignore", "-q", "--no-index", "."})).status == 0;
        if (is_repository && !is_ignored && (listed.status != 0 || !listed.output.empty()))
            return output_of(std::move(listed));
    }
    // Tools that tidy a cache remove its empty folders.
    for (const char* name : {"objects", "refs"}) make_private_folder(scratch / name);
    if (read_file(scratch / "HEAD").value_or("").empty()) replace_file(scratch / "HEAD", "ref: refs/heads/main\n");
    git_folder_ = scratch;
    work_tree_ = folder_;
    return output_of(run_process(git(arguments)));
}

GitListing::GitListing(const fs::path& project, std::string prefix, const fs::path& scratch)
    : folder_(prefix.empty() ? project : project / prefix.substr(0, prefix.size() - 1)), prefix_(std::move(prefix)) {
    text_ = list(scratch);
    for (const std::string_view entry : records(text_, '\0')) {
        std::string_view path = entry.substr(2);
        if (path.ends_with('/')) path.remove_suffix(1);
        entries_.push_back({path, entry.starts_with('?') ? Kind::untracked : Kind::tracked});
    }
    if (!std::ranges::is_sorted(entries_, {}, &Entry::path)) std::ranges::stable_sort(entries_, {}, &Entry::path);
}

GitListing::Kind GitListing::kind_of(std::string_view path) const {
    path.remove_prefix(prefix_.size());
    const auto found = search_from(entries_, path, next_entry_);
    if (found != entries_.end() && found->path == path) return found->kind;
    const std::string folder = std::string(path) + '/';
    const auto inside = std::ranges::lower_bound(found, entries_.end(), folder, {}, &Entry::path);
    return inside != entries_.end() && inside->path.starts_with(folder) ? Kind::on_the_way : Kind::absent;
}

Strings GitListing::not_ignored(const Strings& folders) const {
    std::string question;
    for (const std::string& path : folders) question += "./" + path.substr(prefix_.size()) + '\0';
    Process process(git({"check-ignore", "-z", "--stdin", "--no-index"}));
    std::string answer;
    std::string errors;
    for (std::string_view unsent = question; !unsent.empty();)
        process.exchange(unsent, append_to(answer), append_to(errors), std::chrono::seconds(1));
    if (process.finish(append_to(answer), append_to(errors)) > 1) fail_listing(folder_, errors);

    const auto lines = records(answer, '\0');
    const std::set<std::string_view> ignored(lines.begin(), lines.end());
    Strings rest = folders;
    std::erase_if(rest, [&](const std::string& path) { return ignored.contains("./" + path.substr(prefix_.size())); });
    return rest;
}

}  // namespace jsub::snapshot
