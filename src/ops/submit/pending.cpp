#include "jsub/ops/submit/pending.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <ctime>

#include "jsub/backend/cache.hpp"
#include "jsub/ops/jobs/history.hpp"
#include "jsub/util/display.hpp"

namespace jsub::ops {
namespace {

// The lock tells a submit that is still running from one that has died. An empty note is still being made.
class PendingSubmit {
public:
    PendingSubmit(const backend::Cluster& cluster, const std::string& token, const std::string& project)
        : path_(backend::cache_folder_of(cluster.profile()) / "pending" / token), lock_(lock(path_)) {
        if (!write_all(lock_.get(), project)) throw_errno("cannot write " + path_.string());
    }

    // The call is under way by now, so a failure must not end it.
    void append(const std::string& text) {
        if (!write_all(lock_.get(), text)) spdlog::debug("cannot write {}", path_.string());
    }

    // The outcome is known.
    void remove() {
        std::error_code already_gone;
        fs::remove(path_, already_gone);
    }

private:
    fs::path path_;
    Fd lock_;
};

fs::path recovered_path(const backend::Cluster& cluster, const fs::path& project) {
    return backend::cache_folder_of(cluster.profile()) / "recovered" / project::project_key(project);
}

// Wi-Fi takes a few seconds to come back.
std::optional<backend::Queued> look_up_with_retries(backend::Cluster& cluster, const std::string& token,
                                                    const std::string& project) {
    for (std::chrono::seconds pause(1);; pause *= 2) {
        try {
            return cluster.runner().find_submitted(token, project);
        } catch (const Error& error) {
            if (!error.is_outage() || pause > std::chrono::seconds(4)) throw;
        }
        pause_for(pause);
    }
}

}  // namespace

backend::SubmitReply submit_once(backend::Cluster& cluster, backend::SubmitRequest request,
                                 const std::function<std::string()>& fingerprint) {
    const std::string& token = request.token;
    const fs::path& project = request.project.folder;
    PendingSubmit pending(cluster, token, project);
    request.meanwhile = [&] {
        pending.append('\0' + fingerprint());
        note_submit(cluster.profile(), project, token);
    };
    const auto conclude = [&](bool has_job) {
        if (!has_job) forget_submit(project, token);
        pending.remove();
    };

    backend::SubmitReply reply;
    try {
        reply = cluster.runner().submit(request);
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted)
            throw Error(Fault::interrupted, "interrupted", "`jsub ps` tells whether the job was queued.");
        conclude(false);
        throw;
    }
    if (std::holds_alternative<backend::ReplyLost>(reply.outcome)) {
        cluster.events().note("The connection broke; finding out whether the job was queued.");
        try {
            if (const auto queued = look_up_with_retries(cluster, token, project)) reply.outcome = *queued;
        } catch (const Error& error) {
            throw Error(error.fault(), fmt::format("{}; the job may or may not be queued", error.what()),
                        "Before you submit again, run `jsub ps`, which finds out.");
        }
    }
    conclude(std::holds_alternative<backend::Queued>(reply.outcome));
    return reply;
}

void report_pending_submits(backend::Cluster& cluster) {
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(backend::cache_folder_of(cluster.profile()) / "pending", none)) {
        const std::string note = read_file(entry.path()).value_or("");
        const std::string project(split(note, '\0').front());
        const bool is_fresh = fs::file_time_type::clock::now() - entry.last_write_time(none) < std::chrono::minutes(1);
        if (project.empty() && is_fresh) continue;
        const Fd guard = try_lock(entry.path());
        if (!guard) continue;
        // Its submit may have removed it just before the lock was taken.
        if (!project.empty() && read_file(entry.path()) == note) {
            const auto queued = cluster.runner().find_submitted(entry.path().filename(), project);
            cluster.events().note(
                fmt::format("An earlier submit from {} broke off; {}.", printable(project),
                            queued ? fmt::format("it did queue job {0}, which `jsub cancel {0}` stops", queued->id)
                                   : "it queued no job"));
            if (queued)
                backend::save_to_cache(
                    recovered_path(cluster, project),
                    fmt::format("{} {}", entry.path().filename().string(), split(note, '\0').back()));
        }
        fs::remove(entry.path());
    }
}

std::optional<RecoveredJob> take_recovered_job(const backend::Cluster& cluster, const fs::path& project) {
    const fs::path path = recovered_path(cluster, project);
    const Strings fields = words(read_file(path).value_or(""));
    if (fields.size() < 2 || !fs::remove(path)) return std::nullopt;
    return RecoveredJob{fields.front(), fields.back()};
}

}  // namespace jsub::ops
