#include "jsub/workflow/pending.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/workflow/project.hpp"

namespace jsub::workflow {

std::string new_token() {
    return fmt::format("{:%Y%m%d-%H%M%S}-{}", fmt::gmtime(unix_time()), random_hex(10));
}

// The lock tells a submit that is still running from one that has died. An empty note is still being made.
PendingSubmit::PendingSubmit(const Cluster& cluster, const std::string& token, const std::string& project)
    : path_(cache_folder_of(cluster.profile()) / "pending" / token), lock_(lock(path_)) {
    if (!write_all(lock_.get(), project)) throw_errno("cannot write " + path_.string());
}

void PendingSubmit::settle() {
    std::error_code already_gone;
    fs::remove(path_, already_gone);
}

std::optional<std::string> look_up_submit(Cluster& cluster, const std::string& token, const std::string& project) {
    const remote::Reply reply = cluster.query(
        {{"store", "scheduler/queue", "settle", "lookup"}, {{"token", token}, {"project", project_key(project)}}});
    return reply.has("id") ? std::optional<std::string>(reply["id"]) : std::nullopt;
}

void report_pending_submits(Cluster& cluster) {
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(cache_folder_of(cluster.profile()) / "pending", none)) {
        const std::string project = read_file(entry.path()).value_or("");
        const bool is_fresh = fs::file_time_type::clock::now() - entry.last_write_time(none) < std::chrono::minutes(1);
        if (project.empty() && is_fresh) continue;
        const Fd held = try_lock(entry.path());
        if (!held) continue;
        // Its submit may have settled it just before the lock was taken.
        if (!project.empty() && read_file(entry.path()) == project) {
            const auto id = look_up_submit(cluster, entry.path().filename(), project);
            cluster.events().note(fmt::format(
                "An earlier submit from {} broke off; {}.", printable(project),
                id ? fmt::format("it did queue job {0}, which `jsub cancel {0}` stops", split(*id, ';').front())
                   : "it queued no job"));
        }
        fs::remove(entry.path());
    }
}

}  // namespace jsub::workflow
