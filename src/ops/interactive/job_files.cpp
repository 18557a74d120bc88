#include "jsub/ops/interactive/job_files.hpp"

#include "jsub/backend/cache.hpp"
#include "jsub/ops/jobs/frozen_code.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::ops {
namespace {

constexpr auto longest_kept_job_files = std::chrono::days(30);

fs::path job_files_path(const config::Profile& profile, const std::string& token, const char* part) {
    return backend::cache_folder_of(profile) / "synced" / (token + part);
}

}  // namespace

Fd lock_job_files(const config::Profile& profile, const std::string& token) {
    return lock(job_files_path(profile, token, ".lock"));
}

void remember_job_files(const config::Profile& profile, const std::string& token, const JobFiles& files) {
    const fs::path index = job_files_path(profile, token, "");
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(index.parent_path(), gone)) {
        if (entry.last_write_time(gone) < fs::file_time_type::clock::now() - longest_kept_job_files)
            fs::remove(entry, gone);
    }
    // The others are one layer, whose dropped files are the withheld ones.
    backend::save_to_cache(job_files_path(profile, token, ".others"),
                           snapshot::format_index({{"none", files.results, files.withheld}}));
    backend::save_to_cache(index, snapshot::format_index(files.snapshot));
}

std::optional<JobFiles> recall_job_files(const config::Profile& profile, const std::string& token) {
    const auto index = read_file(job_files_path(profile, token, ""));
    snapshot::Index others = snapshot::parse_index(read_file(job_files_path(profile, token, ".others")).value_or(""));
    if (!index || others.empty()) return std::nullopt;
    return JobFiles{snapshot::parse_index(*index), std::move(others.front().dropped), std::move(others.front().files)};
}

snapshot::Index fetch_index(backend::Cluster& cluster, const backend::LiveTask& task) {
    const Strings steps = cluster.store().read_run(task.token).frozen.snapshot;
    const std::chrono::nanoseconds seen = std::chrono::seconds(task.submitted + 1);
    const TemporaryFolder archives;
    project::Frozen frozen;
    frozen.snapshot = steps;
    fetch_archives(cluster, frozen, archives.path());
    snapshot::Index index;
    for (const std::string& step : steps) {
        if (step.starts_with("./")) {
            index.back().dropped.push_back(step.substr(2));
        } else {
            index.push_back({step});
        }
    }
    for (snapshot::Layer& layer : index) {
        frozen.snapshot = snapshot::unpack_steps({layer});
        for_each_frozen_file(frozen, archives.path(),
                             [&](const std::string& path, std::uint64_t mode, const auto& read) {
                                 Sha256 hash;
                                 snapshot::Stamp stamp{.mode = mode, .changed_ns = seen.count()};
                                 read([&](std::string_view bytes) {
                                     hash.add(bytes);
                                     stamp.size += bytes.size();
                                 });
                                 layer.files.push_back({path, stamp, hash.finish()});
                             });
    }
    return index;
}

}  // namespace jsub::ops
