#include "jsub/workflow/folder_copy.hpp"

#include "jsub/workflow/replaced_files.hpp"

namespace jsub::workflow {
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
    const remote::Reply reply = cluster.query({{"folder_kinds"}, {{"path", job.remote}, {"names", names}}});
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

}  // namespace

RsyncJob for_contents(RsyncJob job) {
    job.local += '/';
    job.remote += '/';
    job.options.insert(job.options.end(), {"--recursive", "--links"});
    return job;
}

RsyncProgress copy_folder(Cluster& cluster, RsyncJob job) {
    RsyncProgress total;
    for (const std::string& name : find_linked_folders(cluster, job)) {
        total += copy_folder(
            cluster,
            {job.is_upload, fs::canonical(fs::path(job.local) / name), job.remote + '/' + name, {}, job.total_bytes});
        job.options.push_back(exclude_option(name));
    }
    return total += job.is_upload ? run_rsync(cluster, for_contents(job))
                                  : download_keeping_edits(cluster, for_contents(job), job.local);
}

}  // namespace jsub::workflow
