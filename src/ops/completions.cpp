#include "jsub/ops/completions.hpp"

#include "jsub/backend/cache.hpp"
#include "jsub/backend/cluster.hpp"
#include "jsub/config/store.hpp"
#include "jsub/ops/files/listing.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/self.hpp"

namespace jsub::ops {
namespace {

constexpr std::chrono::milliseconds longest_wait_for_completions{600};
constexpr size_t most_completions = 5000;

fs::path completions_path(const config::Profile& profile, const std::string& topic) {
    return backend::cache_folder_of(profile) / "hints" / short_hash(topic);
}

fs::path refresh_lock(const config::Profile& profile) {
    return backend::cache_folder_of(profile) / "hints/lock";
}

}  // namespace

void cache_completions(const config::Profile& profile, const std::string& topic, const Completions& completions) {
    std::string text;
    for (size_t i = completions.size() - std::min(completions.size(), most_completions); i < completions.size(); ++i)
        text += completions[i].value + '\0' + completions[i].description + '\0';
    backend::save_to_cache(completions_path(profile, topic), text);
}

Completions cached_completions(const config::Profile& profile, const std::string& topic) {
    const Strings fields = fields_of(read_file(completions_path(profile, topic)).value_or(""));
    Completions completions;
    for (size_t i = 0; i + 1 < fields.size(); i += 2) completions.push_back({fields[i], fields[i + 1]});
    return completions;
}

Completions fresh_completions(const config::Profile& profile, const std::string& topic) {
    // While an earlier refresh still hangs, another would too.
    const bool may_answer = backend::Cluster(profile, {}).site().is_connected() && try_lock(refresh_lock(profile));
    if (may_answer)
        start_and_forget({{own_executable(), std::string(refresh_command), profile.name, topic}, {}, true},
                         longest_wait_for_completions);
    return cached_completions(profile, topic);
}

int refresh_completions(const std::string& cluster_name, const std::string& topic) {
    backend::Cluster cluster(config::load_config().select(cluster_name), {});
    cluster.site().forbid_login();
    const Fd only_one = try_lock(refresh_lock(cluster.profile()));
    if (!only_one) return 1;
    if (topic == jobs_topic) {
        list_jobs(cluster, false);
    } else {
        list_files(cluster, topic);
    }
    return 0;
}

}  // namespace jsub::ops
