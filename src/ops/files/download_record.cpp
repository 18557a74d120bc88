#include "jsub/ops/files/download_record.hpp"

#include "jsub/backend/cache.hpp"
#include "jsub/config/store.hpp"

namespace jsub::ops {
namespace {

bool is_as_fetched(const snapshot::Stamp& now, const snapshot::Stamp& then) {
    return now.modified_ns == then.modified_ns && now.size == then.size;
}

}  // namespace

DownloadRecord::DownloadRecord(fs::path folder)
    : folder_(std::move(folder)), path_(config::cache_folder() / "downloads" / project::project_key(folder_)) {
    for (const snapshot::Layer& layer : snapshot::parse_index(read_file(path_).value_or(""))) {
        for (const snapshot::HashedFile& file : layer.files) files_[file.path] = file;
    }
}

std::set<std::string> DownloadRecord::own_files(const backend::ResultFiles& files, const job::Job& job) const {
    std::set<std::string> paths;
    for (const auto& [path, file] : files) {
        const snapshot::Stamp now = snapshot::stamp_at(folder_ / path);
        const auto known = files_.find(path);
        const bool is_as_sent =
            file.was_sent && folder_ == job.project && now.modified_ns / 1'000'000'000 <= job.frozen_at;
        if (known != files_.end() ? !is_as_fetched(now, known->second.stamp) : !is_as_sent) paths.insert(path);
    }
    return paths;
}

Strings DownloadRecord::untouched_from(const Strings& tokens, const std::string& prefix) const {
    Strings paths;
    for (auto entry = files_.lower_bound(prefix); entry != files_.end() && entry->first.starts_with(prefix); ++entry) {
        const snapshot::HashedFile& file = entry->second;
        if (is_among(file.hash, tokens) && is_as_fetched(snapshot::stamp_at(folder_ / file.path), file.stamp))
            paths.push_back(file.path);
    }
    return paths;
}

void DownloadRecord::add(const backend::ResultFiles& files, const std::string& token) {
    for (const auto& [path, file] : files) files_[path] = {path, snapshot::stamp_at(folder_ / path), token};
    save();
}

void DownloadRecord::forget(const std::set<std::string>& paths) {
    if (std::erase_if(files_, [&](const auto& entry) { return paths.contains(entry.first); }) > 0) save();
}

void DownloadRecord::save() const {
    snapshot::Layer layer{"downloads"};
    for (const auto& [path, file] : files_) layer.files.push_back(file);
    backend::save_to_cache(path_, snapshot::format_index({layer}));
}

}  // namespace jsub::ops
