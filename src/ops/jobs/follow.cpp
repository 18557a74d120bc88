#include "jsub/ops/jobs/follow.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/job/reference.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/outage.hpp"

namespace jsub::ops {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// Up to here, a log is watched for even before its task is known to have started.
constexpr size_t few_tasks = 64;
constexpr seconds shortest_poll{5};
constexpr seconds longest_poll{30};
// How long a shared disk or sacct may take to show how a job ended.
constexpr seconds lag_allowed{4};
// How long the log of a task that has ended may still be seen to grow, as on NFS.
constexpr std::int64_t seconds_until_log_is_whole = 60;
constexpr auto longest_retry = std::chrono::minutes(5);

// Remembers how much of each log has been passed on.
class LogReader {
public:
    LogReader(backend::Cluster& cluster, LogSink sink) : cluster_(cluster), sink_(std::move(sink)) {}

    // `query` says for how long. Returns true if the status that it names still holds.
    bool read(const std::vector<Log>& logs, backend::LogQuery query = {}) {
        for (const Log& log : logs) {
            query.paths.push_back(log.path);
            query.offsets.push_back(offsets_[log.path]);
        }
        return cluster_.store().read_logs(query, [&](size_t index, bool from_start, std::string_view bytes) {
            const Log& log = logs.at(index);
            seen_.insert(log.path);
            if (from_start) offsets_[log.path] = 0;
            offsets_[log.path] += bytes.size();
            if (!bytes.empty()) sink_(log, bytes);
        });
    }

    // Later reads go on from there.
    void read_ends(const std::vector<Log>& logs, size_t lines) {
        Strings paths;
        for (const Log& log : logs) paths.push_back(log.path);
        const auto offsets =
            cluster_.store().read_log_ends(paths, lines, [&](size_t index, bool, std::string_view bytes) {
                seen_.insert(paths.at(index));
                if (!bytes.empty()) sink_(logs[index], bytes);
            });
        for (size_t i = 0; i < offsets.size(); ++i) offsets_[paths.at(i)] = offsets[i];
    }

    [[nodiscard]] bool has_seen(const std::string& path) const { return seen_.contains(path); }
    [[nodiscard]] bool has_seen_any() const { return !seen_.empty(); }

private:
    backend::Cluster& cluster_;
    LogSink sink_;
    std::map<std::string, std::uint64_t> offsets_;
    std::set<std::string> seen_;
};

bool any_task(const std::vector<job::Job>& jobs, const std::function<bool(const job::Task&)>& test) {
    return std::ranges::any_of(jobs, [&](const job::Job& job) { return std::ranges::any_of(job.tasks, test); });
}

// Whether the job can end only after a change in its records or in the queue, and not just as time passes.
bool is_steady(const job::Job& job) {
    const auto is_listed = [](const job::Task& task) {
        return !task.ending &&
               (task.state == job::State::running || (task.state == job::State::pending && !task.reason.empty()));
    };
    return job.ended() || (!job.token.empty() && std::ranges::any_of(job.tasks, is_listed));
}

// A call sends its script and the names of its logs, so it lasts long enough for those to cost little each second.
seconds length_of_quiet_call(size_t logs) {
    return std::min(seconds(30 + logs / 10), seconds(600));
}

class Following {
public:
    Following(backend::Cluster& cluster, backend::Status status, const Follower& follower)
        : cluster_(cluster), status_(std::move(status)), follower_(follower), reader_(cluster, follower.on_log) {
        for (const job::Job& job : status_.jobs) ids_.emplace_back(job.id);
    }

    std::vector<job::Job> run() {
        if (follower_.tail) reader_.read_ends(logs(), *follower_.tail);
        for (report();;) {
            try {
                if (step()) return std::move(status_.jobs);
                refresh();
            } catch (const Error& error) {
                outage_.wait_to_retry(error);
            }
        }
    }

private:
    [[nodiscard]] std::vector<Log> logs() const {
        return follower_.on_log ? logs_of(status_.jobs) : std::vector<Log>{};
    }

    // Waits until it is time to ask the scheduler again. Returns true instead if all is over.
    bool step() {
        if (std::ranges::all_of(status_.jobs, &job::Job::ended)) return finish();
        ended_at_.reset();

        const bool about_to_end =
            !any_task(status_.jobs, [](const job::Task& task) { return !task.ended && !task.ending; });
        if (about_to_end && ending_pause_ < shortest_poll) {
            pause_for(ending_pause_);
            if (follower_.on_log && ending_pause_ > milliseconds(500)) reader_.read(logs());
            ending_pause_ *= 2;
            return false;
        }
        if (!about_to_end) ending_pause_ = first_ending_pause;

        // A job's start and end show in its records at once, so those need not wait for the next poll.
        const auto elapsed = std::chrono::duration_cast<seconds>(Clock::now() - started_);
        bool may_wake = queries_ < 3 + elapsed / shortest_poll;
        // With no scheduler to spare, a short pause is enough. A task that is ending will change no record.
        if (!cluster_.capabilities().has_compute_nodes) {
            const bool is_ending = any_task(status_.jobs, [](const job::Task& task) { return task.ending; });
            if (is_ending || !may_wake) pause_for(milliseconds(is_ending ? 100 : 250));
            if (is_ending && !about_to_end) {
                if (follower_.on_log) reader_.read(logs());
                return false;
            }
            may_wake = true;
        }
        // The pause lets another command that waits for an ssh session have this one.
        while (watch(may_wake)) pause_for(milliseconds(30));
        return false;
    }

    // Returns true if the status is known to be as it was.
    bool watch(bool may_wake) {
        const auto is_whole = [&](const Log& log) {
            return log.finished != 0 && log.finished < status_.now - seconds_until_log_is_whole;
        };
        std::vector<Log> watched = logs();
        std::erase_if(watched, [&](const Log& log) { return is_whole(log) && read_whole_.contains(log.path); });

        backend::LogQuery query;
        query.duration =
            std::clamp(std::chrono::duration_cast<seconds>(Clock::now() - started_) / 10, shortest_poll, longest_poll);
        if (may_wake) query.until_changed = &status_;
        if (may_wake && !status_.failure && std::ranges::all_of(status_.jobs, is_steady))
            query.queue_checks = static_cast<int>(length_of_quiet_call(watched.size()) / query.duration);
        const bool is_unchanged = reader_.read(watched, query);
        for (const Log& log : watched) {
            if (is_whole(log)) {
                read_whole_.insert(log.path);
            } else {
                read_whole_.erase(log.path);
            }
        }
        return is_unchanged;
    }

    bool finish() {
        if (!ended_at_) ended_at_ = Clock::now();
        if (follower_.on_log) reader_.read(logs());
        const bool lags = any_task(status_.jobs, [&](const job::Task& task) {
            const bool log_is_due =
                follower_.on_log && task.started != 0 && task.log != "/dev/null" && !reader_.has_seen(task.log);
            const bool just_ended = task.finished == 0 || task.finished > status_.now - 60;
            return just_ended && (task.state == job::State::unknown || log_is_due);
        });
        if (!lags || Clock::now() - *ended_at_ > lag_allowed) return true;
        pause_for(seconds(1));
        return false;
    }

    void refresh() {
        ++queries_;
        backend::Status next = find_jobs(cluster_, ids_);
        if (next.failure && !status_.failure)
            cluster_.events().note(fmt::format("{} does not answer; still waiting.",
                                               cluster_.capabilities().rents_machines ? "Batch" : "Slurm"));
        status_ = std::move(next);
        outage_.end();
        report();
    }

    void report() {
        if (follower_.wants_logs_first && follower_.on_log) reader_.read(logs());
        follower_.on_status(status_.jobs);
    }

    static constexpr milliseconds first_ending_pause{50};

    backend::Cluster& cluster_;
    backend::Status status_;
    const Follower& follower_;
    LogReader reader_;
    // The logs that need no watching until all is over, unless their tasks run again.
    std::set<std::string> read_whole_;
    job::Ids ids_;
    Clock::time_point started_ = Clock::now();
    int queries_ = 0;
    milliseconds ending_pause_ = first_ending_pause;
    std::optional<Clock::time_point> ended_at_;
    Outage outage_{cluster_.events(), longest_retry};
};

}  // namespace

std::vector<Log> logs_of(const std::vector<job::Job>& jobs) {
    std::vector<Log> logs;
    for (const job::Job& job : jobs) {
        job::check_is_ours(job);
        for (const job::Task& task : job.tasks) {
            if (task.log.empty()) continue;
            if (job.tasks.size() > few_tasks && task.started == 0 && task.restarts == 0) continue;
            const std::string id =
                job.id_of(task) + (jobs.size() > 1 && !job.pipeline.key.empty() ? ' ' + job.pipeline.key : "");
            const std::string label(trim(id + ' ' + jobfile::describe_cell(job.keys, task.values)));
            const std::int64_t finished = task.ended ? task.finished : 0;
            logs.push_back({label, task.log, false, finished});
            if (!task.error_log.empty()) logs.push_back({label, task.error_log, true, finished});
        }
    }
    return logs;
}

bool read_logs(backend::Cluster& cluster, const std::vector<Log>& logs, const LogSink& sink,
               std::optional<size_t> tail) {
    LogReader reader(cluster, sink);
    if (tail) {
        reader.read_ends(logs, *tail);
    } else {
        reader.read(logs);
    }
    return reader.has_seen_any();
}

std::vector<job::Job> follow_jobs(backend::Cluster& cluster, backend::Status status, const Follower& follower) {
    return Following(cluster, std::move(status), follower).run();
}

}  // namespace jsub::ops
