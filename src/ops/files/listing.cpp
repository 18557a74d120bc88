#include "jsub/ops/files/listing.hpp"

#include "jsub/ops/completions.hpp"

namespace jsub::ops {

std::vector<backend::FileEntry> list_files(backend::Cluster& cluster, const std::string& path) {
    backend::FileListing listing = cluster.files().list(path);
    Completions completions;
    for (const backend::FileEntry& entry : listing.entries)
        completions.push_back({entry.name + (entry.leads_to_folder ? "/" : "")});
    if (listing.is_folder) cache_completions(cluster.profile(), cluster.profile().in_user_folder(path), completions);
    return std::move(listing.entries);
}

}  // namespace jsub::ops
