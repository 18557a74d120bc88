#include "jsub/ops/jobs/history.hpp"

#include <spdlog/spdlog.h>

#include <map>

#include "jsub/backend/cluster.hpp"
#include "jsub/config/store.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/setup/init.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"

namespace jsub::ops {
namespace {

constexpr size_t submits_kept = 200;

struct NotedSubmit {
    std::string token;
    std::string cluster;
};

// The key `any` stands for all folders.
fs::path history_path(const std::string& key) {
    return config::data_folder() / "history" / key;
}

std::vector<NotedSubmit> read_history(const std::string& key) {
    const std::string text = read_file(history_path(key)).value_or("");
    std::vector<NotedSubmit> submits;
    for (const std::string_view line : records(text)) {
        const auto halves = split(line, ' ', 2);
        if (halves.size() == 2) submits.push_back({std::string(halves.front()), std::string(halves.back())});
    }
    return submits;
}

// This runs while a submit is under way, which must not be taken for failed.
void change_history(const fs::path& folder, const std::function<void(std::vector<NotedSubmit>&)>& change) try {
    const Fd guard = lock(history_path("lock"));
    for (const std::string& key : {project::project_key(folder), std::string("any")}) {
        std::vector<NotedSubmit> submits = read_history(key);
        change(submits);
        std::string text;
        for (size_t i = submits.size() - std::min(submits.size(), submits_kept); i < submits.size(); ++i)
            text += submits[i].token + ' ' + submits[i].cluster + '\n';
        replace_file(history_path(key), text);
    }
} catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    spdlog::debug("{}", error.what());
}

}  // namespace

CurrentFolder current_folder() {
    const fs::path here = fs::current_path();
    std::error_code unreadable;
    for (fs::path folder = here; folder != folder.parent_path(); folder = folder.parent_path()) {
        if (folder != here && fs::equivalent(folder, home_folder(), unreadable)) break;
        if (project::has_job_file(folder) || fs::exists(history_path(project::project_key(folder)), unreadable))
            return {folder, true};
    }
    return {here, false};
}

void note_submit(const config::Profile& profile, const fs::path& folder, const std::string& token) {
    change_history(folder, [&](auto& submits) { submits.push_back({token, profile.name}); });
}

void forget_submit(const fs::path& folder, const std::string& token) {
    change_history(folder, [&](auto& submits) {
        std::erase_if(submits, [&](const NotedSubmit& submit) { return submit.token == token; });
    });
}

std::string cluster_of_latest_job(const backend::Events& events) {
    const CurrentFolder folder = current_folder();
    const Strings known = config::load_config().names();
    std::vector<NotedSubmit> submits = read_history(folder.is_project ? project::project_key(folder.path) : "any");
    std::erase_if(submits, [&](const NotedSubmit& submit) { return !is_among(submit.cluster, known); });
    const auto is_elsewhere = [&](const NotedSubmit& submit) { return submit.cluster != submits.back().cluster; };

    std::map<std::string, std::string> latest_on;
    for (; std::ranges::any_of(submits, is_elsewhere); submits.pop_back()) {
        const NotedSubmit& newest = submits.back();
        if (!latest_on.contains(newest.cluster)) {
            backend::Cluster cluster(ready_profile(newest.cluster, events), events);
            latest_on[newest.cluster] = latest_token(cluster);
        }
        // A token that is not noted here is that of a later submit from another machine.
        const std::string& latest = latest_on[newest.cluster];
        const bool is_noted = std::ranges::find(submits, latest, &NotedSubmit::token) != submits.end();
        if (latest == newest.token || (!is_noted && latest > newest.token)) break;
    }
    return submits.empty() ? "" : submits.back().cluster;
}

}  // namespace jsub::ops
