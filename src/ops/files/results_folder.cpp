#include "jsub/ops/files/results_folder.hpp"

#include <fstream>

namespace jsub::ops {
namespace {

const fs::path results_folder = "jsub-results";
const fs::path owners_folder = results_folder / ".jobs";

// A folder that records no job, such as one from version 0.1.0, is judged by its files.
bool looks_like_copy(const fs::path& folder, const backend::ResultFiles& files) {
    bool has_match = false;
    for (const auto& [path, file] : files) {
        const snapshot::Stamp here = snapshot::stamp_at(folder / path);
        if (here.mode == 0) continue;
        if (here.size != file.size || here.modified_ns / 1'000'000'000 != file.modified) return false;
        has_match = true;
    }
    return has_match;
}

// In the order of preference.
Strings names_for(const job::Job& job, const std::string& cluster_name) {
    const std::string long_name = replace_all(cluster_name, "/", "_") + '-' + job.base_id();
    return {job.base_id(), long_name, long_name + '-' + job.token.substr(0, job.token.rfind('-')),
            long_name + '-' + job.token};
}

}  // namespace

std::optional<fs::path> find_results_folder(const job::Job& job, const std::string& cluster_name) {
    for (const std::string& name : names_for(job, cluster_name)) {
        if (read_file(owners_folder / name) == job.token) return results_folder / name;
    }
    return std::nullopt;
}

fs::path claim_results_folder(const job::Job& job, const std::string& cluster_name, const backend::ResultFiles& files) {
    fs::create_directories(owners_folder);
    if (!fs::exists(results_folder / ".gitignore")) std::ofstream(results_folder / ".gitignore") << "*\n";

    const Fd guard = lock(owners_folder / ".lock");
    std::optional<fs::path> folder = find_results_folder(job, cluster_name);
    if (!folder) {
        const Strings names = names_for(job, cluster_name);
        const auto name = std::find_if(names.begin(), names.end() - 1, [&](const std::string& one) {
            const fs::path path = results_folder / one;
            return !fs::exists(path) ||
                   (!fs::exists(owners_folder / one) && (fs::is_empty(path) || looks_like_copy(path, files)));
        });
        replace_file(owners_folder / *name, job.token);
        folder = results_folder / *name;
    }
    fs::create_directories(*folder);
    return *folder;
}

}  // namespace jsub::ops
