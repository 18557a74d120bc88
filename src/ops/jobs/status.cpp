#include "jsub/ops/jobs/status.hpp"

#include <fmt/format.h>

#include <map>

#include "jsub/backend/host/status_reply.hpp"
#include "jsub/ops/completions.hpp"
#include "jsub/ops/jobs/history.hpp"
#include "jsub/ops/submit/pending.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/display.hpp"

namespace jsub::ops {
namespace {

constexpr std::int64_t recent_seconds = std::int64_t{24} * 60 * 60;

// More that a call is to do, and its reply.
struct Errand {
    Strings scripts;
    std::string cell;
    transport::Reply reply;
};

Status ask_status(backend::Cluster& cluster, const std::string& scope, const Strings& numbers, Errand& errand) {
    transport::Request request{
        {"store", "scheduler/queue", "status"},
        {{"queue_format", slurm::queue_format()}, {"accounting_format", slurm::accounting_format()}},
        {{"scope", scope},
         {"id_list", join(numbers, ",")},
         {"project", scope.starts_with("latest") ? project::project_key(current_folder().path) : "none"},
         {"cell", errand.cell}}};
    request.scripts.insert(request.scripts.end(), errand.scripts.begin(), errand.scripts.end());
    errand.reply = cluster.frequent_query(request);
    return backend::read_status(errand.reply, cluster.profile(), scope == "recent" || scope == "all", numbers);
}

// Of jobs with one recycled id, the newest is meant.
std::vector<job::Job> pick_jobs(const Status& status, const std::string& text, const std::string& cluster_name) {
    const slurm::JobId id = slurm::parse_job_id(text).value();
    std::map<std::string, job::Job> found;
    for (const job::Job& job : status.jobs) {
        const auto is_in_part = [&](const job::Task& task) { return split(task.slurm_id, '_').front() == id.job; };
        if (job.id == id.job || job.id.starts_with(id.job + '+') || std::ranges::any_of(job.tasks, is_in_part))
            found[job.id] = job;
    }
    std::vector<job::Job> picked;
    for (auto& [name, job] : found) {
        if (id.tasks.empty()) picked.push_back(job);
        for (const job::Task& task : std::exchange(job.tasks, {})) {
            // The id of a later part of a sweep counts as Slurm does.
            const bool is_named = job.id == id.job ? task.index && std::ranges::binary_search(id.tasks, *task.index)
                                                   : task.slurm_id == text && !id.tasks.empty();
            if (!is_named) continue;
            picked.push_back(job);
            picked.back().id = job.id_of(task);
            picked.back().tasks = {task};
        }
    }
    if (!picked.empty()) return picked;
    if (!status.queue_error.empty()) throw queue_failure(status);
    throw Error(Fault::failed, fmt::format("you have no job {} on {}", text, cluster_name),
                "`jsub ps -a` lists your jobs.");
}

// The cluster names only a folder's latest run. If that has been removed, the history has the one before.
Status find_latest(backend::Cluster& cluster, Errand& errand) {
    // The latest job may be one whose submit broke off.
    report_pending_submits(cluster);
    const CurrentFolder folder = current_folder();
    const auto is_foreign = [](const job::Job& job) { return job.token.empty(); };
    Status status = ask_status(cluster, folder.is_project ? "latest" : "latest_or_any", {}, errand);
    std::erase_if(status.jobs, is_foreign);
    if (!status.jobs.empty() || !errand.reply.has("latest_is_gone")) return status;

    const bool from_any = errand.reply["latest_is_gone"] == "any";
    std::vector<job::Job> jobs = list_jobs(cluster, true).jobs;
    std::erase_if(jobs,
                  [&](const job::Job& job) { return is_foreign(job) || (!from_any && job.project != folder.path); });
    if (!jobs.empty()) status = ask_status(cluster, "ids", {jobs.back().token}, errand);
    std::erase_if(status.jobs, is_foreign);
    return status;
}

Status find_with_errand(backend::Cluster& cluster, const Strings& ids, Errand& errand) {
    if (ids.empty()) {
        Status status = find_latest(cluster, errand);
        if (!status.jobs.empty()) return status;
        const CurrentFolder folder = current_folder();
        if (!folder.is_project && !errand.reply.has("latest_is_gone"))
            throw Error(Fault::failed, "you have submitted no job to " + cluster.profile().name,
                        "Run `jsub submit` in a project's folder.");
        throw Error(Fault::failed,
                    printable(fmt::format("{} has no job from {}", cluster.profile().name, folder.path.string())),
                    "Run `jsub submit`, or give a job's id; `jsub ps -a` lists them.");
    }
    Strings numbers;
    for (const std::string& id : ids) {
        const std::string number = slurm::parse_job_id(id).value().number();
        if (!is_among(number, numbers)) numbers.push_back(number);
    }
    Status status = ask_status(cluster, "ids", numbers, errand);
    std::vector<job::Job> picked;
    for (const std::string& id : ids) {
        for (job::Job& job : pick_jobs(status, id, cluster.profile().name)) {
            if (std::ranges::find(picked, job.id, &job::Job::id) == picked.end()) picked.push_back(std::move(job));
        }
    }
    status.jobs = std::move(picked);
    return status;
}

}  // namespace

Error queue_failure(const Status& status) {
    return {Fault::failed, "Slurm did not answer: " + status.queue_error, "Running jobs go on. Try again in a while."};
}

Status list_jobs(backend::Cluster& cluster, bool whole_history) {
    Errand none;
    Status status = ask_status(cluster, whole_history ? "all" : "recent", {}, none);
    if (whole_history) return status;
    std::erase_if(status.jobs,
                  [&](const job::Job& job) { return job.ended() && job.last_active() < status.now - recent_seconds; });
    Completions completions;
    for (const job::Job& job : status.jobs) completions.push_back({job.id, job.name});
    if (status.queue_error.empty()) cache_completions(cluster.profile(), jobs_topic, completions);
    return status;
}

Status find_jobs(backend::Cluster& cluster, const Strings& ids) {
    Errand none;
    return find_with_errand(cluster, ids, none);
}

Status find_runs(backend::Cluster& cluster, const Strings& tokens) {
    Errand none;
    Status status = ask_status(cluster, "ids", tokens, none);
    std::erase_if(status.jobs, [](const job::Job& job) { return job.token.empty(); });
    return status;
}

std::string latest_token(backend::Cluster& cluster) {
    Errand none;
    const Status status = find_latest(cluster, none);
    return status.jobs.empty() ? "" : status.jobs.front().token;
}

Inspection inspect_job(backend::Cluster& cluster, const Strings& ids, const Strings& scripts) {
    const auto cells = ids.empty() ? std::vector<slurm::TaskIndex>{} : slurm::parse_job_id(ids.front()).value().tasks;
    if (ids.size() > 1 || cells.size() > 1)
        throw Error(Fault::usage, "this command takes one job, or one task", "Run it once for each.");
    Errand errand{scripts, cells.empty() ? "" : std::to_string(cells.front()), {}};
    Status status = find_with_errand(cluster, ids, errand);
    if (!status.queue_error.empty()) throw queue_failure(status);
    return {std::move(status.jobs.front()), status.now, std::move(errand.reply)};
}

}  // namespace jsub::ops
