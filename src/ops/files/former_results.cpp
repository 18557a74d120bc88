#include "jsub/ops/files/former_results.hpp"

#include <fmt/format.h>

#include "jsub/ops/files/download_record.hpp"

namespace jsub::ops {
namespace {

// Each with a last slash, or empty for the whole work folder.
std::set<std::string> cell_folders(const job::Job& job) {
    std::set<std::string> folders;
    for (const job::Task& task : job.tasks) {
        if (!task.is_dropped) folders.insert(task.index && !job.shares_workdir ? fmt::format("{}/", *task.index) : "");
    }
    return folders;
}

// Whether a link or a file has taken the place of one of its folders.
bool is_below_result(fs::path path, const backend::ResultFiles& made) {
    while (!(path = path.parent_path()).empty()) {
        if (made.contains(path)) return true;
    }
    return false;
}

}  // namespace

FormerResults find_former_results(backend::Cluster& cluster, const std::vector<job::Job>& jobs, const fs::path& folder,
                                  const FileChoice& choice, const backend::ResultFiles& made) {
    FormerResults former;
    const DownloadRecord record(fs::weakly_canonical(fs::absolute(folder)));
    for (const job::Job& job : jobs) {
        Strings to_look_for;
        for (const std::string& cell : cell_folders(job)) {
            backend::ResultFiles files;
            for (const std::string& path : record.untouched_from({job.work_token}, cell)) {
                if (!made.contains(path)) files[path.substr(cell.size())] = {};
            }
            keep_chosen(files, choice);
            for (const auto& [path, file] : files) {
                former.gone.insert(cell + path);
                if (!is_below_result(cell + path, made)) to_look_for.push_back(cell + path);
            }
        }
        if (!to_look_for.empty()) former.present.merge(cluster.store().find_work_files(job, to_look_for));
    }
    std::erase_if(former.gone, [&](const std::string& path) { return former.present.contains(path); });
    return former;
}

}  // namespace jsub::ops
