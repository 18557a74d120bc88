#include "jsub/ops/submit/pending.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <ctime>

#include "jsub/ops/jobs/history.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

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
    void settle() {
        std::error_code already_gone;
        fs::remove(path_, already_gone);
    }

private:
    fs::path path_;
    Fd lock_;
};

// Finds the job, as `ID` or `ID;CLUSTER`, of a submit that broke off. If there is none, none can start later.
std::optional<std::string> look_up_submit(backend::Cluster& cluster, const std::string& token,
                                          const std::string& project) {
    const transport::Reply reply = cluster.query({{"store", "scheduler/queue", "settle", "lookup"},
                                                  {{"token", token}, {"project", project::project_key(project)}}});
    return reply.has("id") ? std::optional<std::string>(reply["id"]) : std::nullopt;
}

fs::path recovered_path(const backend::Cluster& cluster, const fs::path& project) {
    return backend::cache_folder_of(cluster.profile()) / "recovered" / project::project_key(project);
}

// Wi-Fi takes a few seconds to come back.
std::optional<std::string> look_up_with_retries(backend::Cluster& cluster, const std::string& token,
                                                const std::string& project) {
    for (std::chrono::seconds pause(1);; pause *= 2) {
        try {
            return look_up_submit(cluster, token, project);
        } catch (const Error& error) {
            if (!transport::is_outage(error) || pause > std::chrono::seconds(4)) throw;
        }
        pause_for(pause);
    }
}

}  // namespace

std::string new_token() {
    return fmt::format("{:%Y%m%d-%H%M%S}-{}", fmt::gmtime(unix_time()), random_hex(10));
}

std::int64_t time_of_token(const std::string& token) {
    std::tm time{};
    return strptime(token.c_str(), "%Y%m%d-%H%M%S", &time) != nullptr ? timegm(&time) : 0;
}

std::optional<transport::Reply> call_to_queue(backend::Cluster& cluster, transport::Request request,
                                              const std::string& token, const fs::path& project,
                                              const std::function<std::string()>& fingerprint) {
    PendingSubmit pending(cluster, token, project);
    request.meanwhile = [&, other_work = request.meanwhile] {
        pending.append('\0' + fingerprint());
        if (other_work) other_work();
        note_submit(cluster.profile(), project, token);
    };
    try {
        transport::Reply reply = cluster.call(request);
        if (!reply.has("id")) forget_submit(project, token);
        pending.settle();
        return reply;
    } catch (const transport::LostCall&) {
        cluster.events().note("The connection broke; finding out whether the job was queued.");
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted)
            throw Error(Fault::interrupted, "interrupted", "`jsub ps` tells whether the job was queued.");
        forget_submit(project, token);
        pending.settle();
        throw;
    }
    try {
        const auto id = look_up_with_retries(cluster, token, project);
        pending.settle();
        return id ? std::optional(transport::Reply{{{"id", *id}}}) : std::nullopt;
    } catch (const Error& error) {
        throw Error(error.fault(), fmt::format("{}; the job may or may not be queued", error.what()),
                    "Before you submit again, run `jsub ps`, which finds out.");
    }
}

void report_pending_submits(backend::Cluster& cluster) {
    std::error_code none;
    for (const auto& entry : fs::directory_iterator(backend::cache_folder_of(cluster.profile()) / "pending", none)) {
        const std::string note = read_file(entry.path()).value_or("");
        const std::string project(split(note, '\0').front());
        const bool is_fresh = fs::file_time_type::clock::now() - entry.last_write_time(none) < std::chrono::minutes(1);
        if (project.empty() && is_fresh) continue;
        const Fd held = try_lock(entry.path());
        if (!held) continue;
        // Its submit may have settled it just before the lock was taken.
        if (!project.empty() && read_file(entry.path()) == note) {
            const auto id = look_up_submit(cluster, entry.path().filename(), project);
            cluster.events().note(fmt::format(
                "An earlier submit from {} broke off; {}.", printable(project),
                id ? fmt::format("it did queue job {0}, which `jsub cancel {0}` stops", split(*id, ';').front())
                   : "it queued no job"));
            if (id)
                backend::save_to_cache(
                    recovered_path(cluster, project),
                    join({entry.path().filename(), *id, std::string(split(note, '\0').back())}, "\n"));
        }
        fs::remove(entry.path());
    }
}

std::optional<RecoveredJob> take_recovered_job(const backend::Cluster& cluster, const fs::path& project) {
    const fs::path path = recovered_path(cluster, project);
    const Strings fields = words(read_file(path).value_or(""));
    if (fields.size() != 3 || !fs::remove(path)) return std::nullopt;
    return RecoveredJob{fields[0], fields[1], fields[2]};
}

}  // namespace jsub::ops
