#include "jsub/backend/google/status.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/logs.hpp"
#include "jsub/backend/google/metrics.hpp"
#include "jsub/backend/google/runs.hpp"
#include "jsub/backend/google/task_state.hpp"
#include "jsub/job/token.hpp"
#include "jsub/project/project.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

using Scope = StatusQuery::Scope;

// Batch lets a job wait for 2 days and run for 14, and `ps` shows it for one more.
constexpr std::int64_t seconds_of_recent_runs = std::int64_t{17} * 24 * 3600;
constexpr size_t most_logs_to_explain = 8;
constexpr size_t lines_to_explain = 200;

std::vector<Run> read_latest(Cloud& cloud, const std::vector<RunId>& ids, const std::string& project) {
    for (auto id = ids.rbegin(); id != ids.rend(); ++id) {
        if (!project.empty() && id->project != project) continue;
        if (std::vector<Run> runs = read_runs(cloud, {*id}, false); runs.front().job) return runs;
    }
    return {};
}

std::vector<Run> read_in_scope(Cloud& cloud, std::vector<RunId> ids, const StatusQuery& query) {
    if (query.scope == Scope::latest || query.scope == Scope::latest_or_any) {
        std::vector<Run> runs = read_latest(cloud, ids, project::project_key(query.project));
        return runs.empty() && query.scope == Scope::latest_or_any ? read_latest(cloud, ids, "") : runs;
    }
    std::erase_if(ids, [&](const RunId& run) {
        if (query.scope == Scope::chosen) return !is_among(run.id, query.keys) && !is_among(run.token, query.keys);
        return query.scope == Scope::recent && parse_time(run.created) < unix_time() - seconds_of_recent_runs;
    });
    return read_runs(cloud, ids, query.scope != Scope::chosen);
}

void add_jobs(Status& status, std::vector<job::Job>& jobs, std::vector<Run>& runs, const std::vector<RunId>& ids) {
    std::map<std::string, Strings> reruns;
    for (const RunId& id : ids) {
        if (id.token != id.first_token) reruns[id.first_token].push_back(id.token);
    }
    for (Run& run : runs) {
        if (!run.job) continue;
        if (run.failure) status.failure = run.failure;
        status.tokens.push_back(run.id.token);
        status.stamp += run.stamp;
        jobs.push_back(std::move(*run.job));
        jobs.back().reruns = reruns[jobs.back().first_token];
    }
}

void add_usage(Cloud& cloud, Status& status, const job::Job& job, const StatusQuery& query) {
    const std::vector<Object> files = cloud.bucket.list(cloud.profile.run_folder(job.token) + "/usage/" +
                                                        (query.cell ? fmt::format("{}.", *query.cell) : ""));
    // Each attempt has had a VM of another name.
    std::map<std::string, const Object*> latest;
    for (const Object& file : files) {
        const Object*& known = latest[file.name().substr(0, file.name().find('.'))];
        if (known == nullptr || known->created < file.created) known = &file;
    }
    std::vector<const Object*> chosen;
    for (const auto& [cell, file] : latest) chosen.push_back(file);
    status.usage.resize(chosen.size());
    in_parallel(chosen.size(), [&](size_t i) {
        status.usage[i] = job::parse_usage(chosen[i]->name(), cloud.bucket.read(*chosen[i]).value_or(""));
    });
    std::ranges::stable_sort(status.usage, {}, &job::NodeUsage::cell);
}

void add_causes(Cloud& cloud, Causes& causes, const job::Job& job, const Run& run, const StatusQuery& query) {
    causes.by_reason = explain_reasons(run.batch.value_or(BatchJob{}), job, cloud.profile);
    if (run.state.contains("error"))
        causes.by_reason["NoLastRecord"] = {
            "no-record", "jsub's own program on its VM has failed.", {last_lines(run.state.at("error"))}};
    Strings paths;
    for (const job::Task& task : job.tasks) {
        const bool has_failed = task.ended && task.started != 0 && task.state != job::State::completed;
        if (!has_failed || (query.cell && task.index != query.cell) || paths.size() >= most_logs_to_explain) continue;
        paths.push_back(task.log);
        if (!task.error_log.empty()) paths.push_back(task.error_log);
    }
    read_ends(cloud, paths, lines_to_explain,
              [&](size_t index, bool, std::string_view bytes) { causes.log_ends[paths[index]] += bytes; });
    if (const auto packed = cloud.bucket.read(cloud.profile.run_folder(job.token) + "/files")) {
        for (const slurm::Directive& directive :
             slurm::read_directives(unpack_run(*packed)["job.sh"], "job.sh").directives)
            causes.options.push_back(directive.option);
    }
}

}  // namespace

Status read_status(Cloud& cloud, const StatusQuery& query) {
    const std::vector<RunId> ids = list_ids(cloud);
    std::vector<Run> runs = read_in_scope(cloud, ids, query);
    std::erase_if(runs, [](const Run& run) { return !run.job; });
    Status status;
    add_jobs(status, status.jobs, runs, ids);
    if (query.metrics != nullptr) {
        std::vector<RunId> others;
        std::ranges::copy_if(ids, std::back_inserter(others), [&](const RunId& id) {
            return !is_among(id.token, status.tokens) &&
                   std::ranges::count(status.jobs, id.first_token, &job::Job::first_token) > 0;
        });
        std::vector<Run> related = read_runs(cloud, others, false);
        add_jobs(status, status.related, related, ids);
        read_metrics(cloud, status, query);
    }
    if (query.detail != StatusQuery::Detail::none && !runs.empty())
        add_usage(cloud, status, status.jobs.front(), query);
    if (query.detail == StatusQuery::Detail::causes && !runs.empty())
        add_causes(cloud, status.causes, status.jobs.front(), runs.front(), query);
    status.now = unix_time();
    return status;
}

}  // namespace jsub::backend::google
