#include "jsub/workflow/hints.hpp"

#include "jsub/config/store.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/self.hpp"
#include "jsub/workflow/files.hpp"
#include "jsub/workflow/status.hpp"

namespace jsub::workflow {
namespace {

constexpr std::chrono::milliseconds longest_wait_for_hints{600};
constexpr size_t most_hints = 5000;

fs::path hints_path(const config::Profile& profile, const std::string& topic) {
    return cache_folder_of(profile) / "hints" / short_hash(topic);
}

fs::path refresh_lock(const config::Profile& profile) {
    return cache_folder_of(profile) / "hints/lock";
}

}  // namespace

void remember_hints(const config::Profile& profile, const std::string& topic, const Hints& hints) {
    std::string text;
    for (size_t i = hints.size() - std::min(hints.size(), most_hints); i < hints.size(); ++i)
        text += hints[i].value + '\0' + hints[i].description + '\0';
    save_to_cache(hints_path(profile, topic), text);
}

Hints recall_hints(const config::Profile& profile, const std::string& topic) {
    const Strings fields = fields_of(read_file(hints_path(profile, topic)).value_or(""));
    Hints hints;
    for (size_t i = 0; i + 1 < fields.size(); i += 2) hints.push_back({fields[i], fields[i + 1]});
    return hints;
}

Hints fresh_hints(const config::Profile& profile, const std::string& topic) {
    // While an earlier refresh still hangs, another would too.
    const bool may_answer = Cluster(profile, {}).connection().is_open() && try_lock(refresh_lock(profile));
    if (may_answer)
        start_and_forget({{own_executable(), std::string(refresh_command), profile.name, topic}, {}, true},
                         longest_wait_for_hints);
    return recall_hints(profile, topic);
}

int refresh_hints(const std::string& cluster_name, const std::string& topic) {
    Cluster cluster(config::load_config().select(cluster_name), {});
    cluster.connection().forbid_login();
    const Fd only_one = try_lock(refresh_lock(cluster.profile()));
    if (!only_one) return 1;
    if (topic == jobs_topic) {
        list_jobs(cluster, false);
    } else {
        list_files(cluster, topic);
    }
    return 0;
}

}  // namespace jsub::workflow
