#include "jsub/backend/cache.hpp"

#include <spdlog/spdlog.h>

#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::backend {
namespace {

fs::path cache_folder_for(const config::Profile& profile, const std::string& route) {
    return config::cache_folder() /
           short_hash(join({profile.host, profile.found.account, profile.root_folder()}, "\n") + route);
}

}  // namespace

fs::path cache_folder_of(const config::Profile& profile) {
    const std::string route = join({profile.port, profile.jump, profile.ssh_config}, "\n");
    return cache_folder_for(profile, trim(route).empty() ? "" : '\n' + route);
}

void migrate_cache(const config::Config& config, const config::Profile& profile) {
    const fs::path old = cache_folder_for(profile, "");
    const auto used_it = [&](const config::Profile& other) { return cache_folder_for(other, "") == old; };
    if (old == cache_folder_of(profile) || std::ranges::count_if(config.clusters, used_it) > 1) return;
    std::error_code nothing_to_move;
    fs::rename(old, cache_folder_of(profile), nothing_to_move);
}

void save_to_cache(const fs::path& path, std::string_view bytes) {
    try {
        replace_file(path, bytes);
    } catch (const Error& error) {
        spdlog::debug("{}", error.what());
    }
}

}  // namespace jsub::backend
