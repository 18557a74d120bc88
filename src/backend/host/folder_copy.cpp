#include "jsub/backend/host/folder_copy.hpp"

#include <fmt/format.h>

#include "jsub/backend/host/replaced_files.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend {
namespace {

// The topmost of the sender's folders that are links at the receiver.
Strings find_linked_folders(Cluster& cluster, const RsyncJob& job) {
    Strings names;
    std::error_code absent;
    for (const auto& entry :
         fs::recursive_directory_iterator(job.local, fs::directory_options::skip_permission_denied, absent)) {
        if (entry.is_symlink() != job.is_upload && entry.is_directory(absent))
            names.push_back(entry.path().lexically_relative(job.local));
    }
    if (names.empty()) return {};
    const transport::Reply reply = cluster.query({{"folder_kinds"}, {{"path", job.remote}, {"names", names}}});
    // A folder comes just before what is in it.
    Strings topmost;
    for (std::string& name : fields_of(reply[job.is_upload ? "links" : "folders"])) {
        if (topmost.empty() || !name.starts_with(topmost.back() + '/')) topmost.push_back(std::move(name));
    }
    return topmost;
}

// To rsync, a backslash is special only in a pattern that has a wildcard.
std::string exclude_option(std::string path) {
    if (path.find_first_of("*?[") != std::string::npos) {
        for (const std::string special : {"\\", "*", "?", "["}) path = replace_all(path, special, '\\' + special);
    }
    return "--exclude=/" + path;
}

void confirm_deletions(Cluster& cluster, RsyncJob job) {
    constexpr size_t names_shown = 40;
    job.options.emplace_back("--dry-run");
    job.total_bytes = 0;
    Strings doomed = run_rsync(cluster, job).deleted;
    if (doomed.empty()) return;
    std::ranges::sort(doomed);
    cluster.events().note(printable(fmt::format("This deletes from {}:", job.remote)));
    for (size_t i = 0; i < std::min(doomed.size(), names_shown); ++i)
        cluster.events().note("  " + printable(doomed[i]));
    if (doomed.size() > names_shown) cluster.events().note(fmt::format("  and {} more", doomed.size() - names_shown));
    if (!cluster.events().confirm("Delete these?"))
        throw Error(Fault::failed, "nothing was uploaded or deleted", "Leave out -c to upload and delete nothing.");
}

}  // namespace

RsyncProgress copy_folder(Cluster& cluster, const RsyncJob& job, bool mirror) {
    const Strings linked = find_linked_folders(cluster, job);
    RsyncJob contents{job.is_upload, job.local + '/', job.remote + '/', {"--recursive", "--links"}, job.total_bytes};
    for (const std::string& name : linked) contents.options.push_back(exclude_option(name));
    if (mirror) contents.options.insert(contents.options.end(), {"--delete-after", "--verbose"});
    if (mirror && cluster.events().confirm) confirm_deletions(cluster, contents);

    RsyncProgress total =
        job.is_upload ? upload_keeping_newer(cluster, contents) : download_keeping_edits(cluster, contents, job.local);
    for (const std::string& name : linked)
        total += copy_folder(
            cluster,
            {job.is_upload, fs::canonical(fs::path(job.local) / name), job.remote + '/' + name, {}, job.total_bytes});
    return total;
}

}  // namespace jsub::backend
