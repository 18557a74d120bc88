#include "jsub/workflow/status.hpp"

#include <fmt/format.h>

#include <map>

#include "jsub/util/display.hpp"
#include "jsub/workflow/hints.hpp"
#include "jsub/workflow/history.hpp"
#include "jsub/workflow/pending.hpp"
#include "jsub/workflow/project.hpp"
#include "jsub/workflow/status_reply.hpp"

namespace jsub::workflow {
namespace {

constexpr std::int64_t recent_seconds = std::int64_t{24} * 60 * 60;

// More that a call is to do, and its reply.
struct Errand {
    Strings scripts;
    std::string cell;
    remote::Reply reply;
};

Status ask_status(Cluster& cluster, const std::string& scope, const Strings& numbers, Errand& errand) {
    remote::Request request{
        {"store", "scheduler/queue", "status"},
        {{"queue_format", slurm::queue_format()}, {"accounting_format", slurm::accounting_format()}},
        {{"scope", scope},
         {"id_list", join(numbers, ",")},
         {"project", scope.starts_with("latest") ? project_key(current_folder().path) : "none"},
         {"cell", errand.cell}}};
    request.scripts.insert(request.scripts.end(), errand.scripts.begin(), errand.scripts.end());
    errand.reply = cluster.frequent_query(request);
    return read_status(errand.reply, cluster.profile(), scope == "recent" || scope == "all", numbers);
}

// Of jobs with one recycled id, the newest is meant.
std::vector<Job> pick_jobs(const Status& status, const std::string& text, const std::string& cluster_name) {
    const slurm::JobId id = slurm::parse_job_id(text).value();
    std::map<std::string, Job> found;
    for (const Job& job : status.jobs) {
        const auto is_in_part = [&](const Task& task) { return split(task.slurm_id, '_').front() == id.job; };
        if (job.id == id.job || job.id.starts_with(id.job + '+') || std::ranges::any_of(job.tasks, is_in_part))
            found[job.id] = job;
    }
    std::vector<Job> picked;
    for (auto& [name, job] : found) {
        if (id.tasks.empty()) picked.push_back(job);
        for (const Task& task : std::exchange(job.tasks, {})) {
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
Status find_latest(Cluster& cluster, Errand& errand) {
    // The latest job may be one whose submit broke off.
    report_pending_submits(cluster);
    const CurrentFolder folder = current_folder();
    const auto is_stranger = [](const Job& job) { return job.token.empty(); };
    Status status = ask_status(cluster, folder.is_project ? "latest" : "latest_or_any", {}, errand);
    std::erase_if(status.jobs, is_stranger);
    if (!status.jobs.empty() || !errand.reply.has("latest_is_gone")) return status;

    const bool from_any = errand.reply["latest_is_gone"] == "any";
    std::vector<Job> jobs = list_jobs(cluster, true).jobs;
    std::erase_if(jobs, [&](const Job& job) { return is_stranger(job) || (!from_any && job.project != folder.path); });
    if (!jobs.empty()) status = ask_status(cluster, "ids", {jobs.back().token}, errand);
    std::erase_if(status.jobs, is_stranger);
    return status;
}

Status find_with_errand(Cluster& cluster, const Strings& ids, Errand& errand) {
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
    std::vector<Job> picked;
    for (const std::string& id : ids) {
        for (Job& job : pick_jobs(status, id, cluster.profile().name)) {
            if (std::ranges::find(picked, job.id, &Job::id) == picked.end()) picked.push_back(std::move(job));
        }
    }
    status.jobs = std::move(picked);
    return status;
}

}  // namespace

Error queue_failure(const Status& status) {
    return {Fault::failed, "Slurm did not answer: " + status.queue_error, "Running jobs go on. Try again in a while."};
}

Status list_jobs(Cluster& cluster, bool whole_history) {
    Errand none;
    Status status = ask_status(cluster, whole_history ? "all" : "recent", {}, none);
    if (whole_history) return status;
    std::erase_if(status.jobs,
                  [&](const Job& job) { return job.ended() && job.last_active() < status.now - recent_seconds; });
    Hints hints;
    for (const Job& job : status.jobs) hints.push_back({job.id, job.name});
    if (status.queue_error.empty()) remember_hints(cluster.profile(), jobs_topic, hints);
    return status;
}

Status find_jobs(Cluster& cluster, const Strings& ids) {
    Errand none;
    return find_with_errand(cluster, ids, none);
}

Status find_runs(Cluster& cluster, const Strings& tokens) {
    Errand none;
    Status status = ask_status(cluster, "ids", tokens, none);
    std::erase_if(status.jobs, [](const Job& job) { return job.token.empty(); });
    return status;
}

std::string latest_token(Cluster& cluster) {
    Errand none;
    const Status status = find_latest(cluster, none);
    return status.jobs.empty() ? "" : status.jobs.front().token;
}

Inspection inspect_job(Cluster& cluster, const Strings& ids, const Strings& scripts) {
    const auto cells = ids.empty() ? std::vector<slurm::TaskIndex>{} : slurm::parse_job_id(ids.front()).value().tasks;
    if (ids.size() > 1 || cells.size() > 1)
        throw Error(Fault::usage, "this command takes one job, or one task", "Run it once for each.");
    Errand errand{scripts, cells.empty() ? "" : std::to_string(cells.front()), {}};
    Status status = find_with_errand(cluster, ids, errand);
    if (!status.queue_error.empty()) throw queue_failure(status);
    return {std::move(status.jobs.front()), status.now, std::move(errand.reply)};
}

}  // namespace jsub::workflow
