#include "jsub/ops/files/results_folder.hpp"

#include <fstream>

namespace jsub::ops {
namespace {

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

}  // namespace

fs::path claim_results_folder(const job::Job& job, const std::string& cluster_name, const backend::ResultFiles& files) {
    const fs::path top = "jsub-results";
    const fs::path owners = top / ".jobs";
    fs::create_directories(owners);
    if (!fs::exists(top / ".gitignore")) std::ofstream(top / ".gitignore") << "*\n";

    const std::string long_name = replace_all(cluster_name, "/", "_") + '-' + job.base_id();
    const Strings names = {job.base_id(), long_name, long_name + '-' + job.token.substr(0, job.token.rfind('-')),
                           long_name + '-' + job.token};
    const Fd guard = lock(owners / ".lock");
    auto name =
        std::ranges::find_if(names, [&](const std::string& one) { return read_file(owners / one) == job.token; });
    if (name == names.end()) {
        name = std::find_if(names.begin(), names.end() - 1, [&](const std::string& one) {
            const bool has_owner = fs::exists(owners / one);
            return !fs::exists(top / one) ||
                   (!has_owner && (fs::is_empty(top / one) || looks_like_copy(top / one, files)));
        });
        replace_file(owners / *name, job.token);
    }
    fs::create_directories(top / *name);
    return top / *name;
}

}  // namespace jsub::ops
