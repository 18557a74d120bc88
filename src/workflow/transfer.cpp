#include "jsub/workflow/transfer.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/workflow/files.hpp"
#include "jsub/workflow/rsync.hpp"

namespace jsub::workflow {
namespace {

std::uint64_t size_of_tree(const fs::path& folder) {
    std::uint64_t total = 0;
    for (const auto& entry : fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
        if (!entry.is_symlink() && entry.is_regular_file()) total += entry.file_size();
    }
    return total;
}

Transfer copy(Cluster& cluster, RsyncJob job, bool is_folder) {
    Transfer transfer{job.local, job.remote};
    if (!job.is_upload) std::swap(transfer.source, transfer.destination);
    if (is_folder) {
        job.local += '/';
        job.remote += '/';
        job.options.insert(job.options.end(), {"--recursive", "--links"});
    } else {
        job.options.emplace_back("--copy-links");
    }
    const RsyncProgress moved = run_rsync(cluster, job);
    transfer.files = moved.files;
    transfer.bytes = moved.bytes;
    transfer.deleted = moved.deleted;
    return transfer;
}

}  // namespace

Transfer upload(Cluster& cluster, const fs::path& source, const std::string& destination, bool mirror) {
    if (!fs::exists(source)) {
        throw Error(Fault::usage, fmt::format("there is no {} here", printable(source.string())),
                    "The first path is on this machine, the second on the cluster.");
    }
    const fs::path real = fs::canonical(source);
    const fs::path typed = (source / "").parent_path().filename();
    const std::string name = typed.empty() || typed == "." || typed == ".." ? real.filename() : typed;
    if (name.empty()) throw Error(Fault::usage, "/ has no name to be uploaded under", "Name a folder inside it.");

    const bool is_folder = fs::is_directory(real);
    const remote::Reply far = query_path(cluster, destination,
                                         {{"inspect"},
                                          {{"name", name},
                                           {"into_folder", flag(is_folder || destination.ends_with('/'))},
                                           {"mirror", flag(is_folder && mirror)}}});
    RsyncJob job{true, real, std::string(far["path"])};
    if (far.has("folder") && !is_folder) {
        throw Error(Fault::failed, fmt::format("{} is a folder on the cluster", printable(job.remote)),
                    "Give the file another name or folder.");
    }
    if (is_folder && mirror) job.options = {"--delete-after", "--verbose"};
    job.total_bytes = is_folder ? size_of_tree(real) : fs::file_size(real);
    return copy(cluster, job, is_folder);
}

Transfer download(Cluster& cluster, const std::string& source, const std::string& destination, bool recursive) {
    if (destination == "-")
        throw Error(Fault::usage, "download writes only to files", "`jsub cat PATH` prints a file.");
    const remote::Reply far = query_path(cluster, source, {{"inspect"}, {{"must_exist", flag(true)}}});
    const bool is_folder = far.has("folder");
    if (is_folder && !recursive) {
        throw Error(Fault::usage, fmt::format("{} is a folder", printable(source)),
                    printable(fmt::format("Run `jsub download -r {}`.", shell_quote(source))));
    }
    const std::string remote(far["path"]);
    const fs::path name = (fs::path(remote).lexically_normal() / "").parent_path().filename();
    fs::path local = fs::absolute(destination);
    if (is_folder || destination.ends_with('/') || fs::is_directory(local)) local /= name;
    if (!is_folder && fs::is_directory(local)) {
        throw Error(Fault::failed, fmt::format("{} is a folder here", printable(local.string())),
                    "Give the file another name or folder.");
    }
    fs::create_directories(local.parent_path());
    local = fs::canonical(local.parent_path()) / local.filename();
    return copy(cluster, {false, local, remote, {}, parse_number<std::uint64_t>(trim(far["size"])).value_or(0)},
                is_folder);
}

}  // namespace jsub::workflow
