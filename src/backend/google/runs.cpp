#include "jsub/backend/google/runs.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "jsub/backend/cache.hpp"
#include "jsub/backend/google/task_state.hpp"
#include "jsub/jobfile/sweep.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

using CellIndex = std::optional<slurm::TaskIndex>;

std::string stamp_of(const std::vector<Object>& state) {
    std::string text;
    for (const Object& object : state) text += object.path + object.generation;
    return short_hash(text);
}

std::string text_in(const Run& run, const std::string& name) {
    const auto found = run.state.find(name);
    return found != run.state.end() ? found->second : "";
}

void read_state(Cloud& cloud, Run& run, bool is_list) {
    const std::vector<Object> objects = cloud.bucket.list(cloud.state_path(run.id.token, ""));
    run.stamp = stamp_of(objects);
    for (const Object& object : objects) {
        if (is_list && object.name() == "cells") continue;
        if (const auto text = cloud.bucket.read(object)) run.state[object.name()] = *text;
    }
}

// On a VM a task has the same numbers as on a host with no scheduler.
void name_logs(job::Task& task, const job::Job& job, const job::RunRecord& record) {
    const CellIndex allocation = task.index ? CellIndex(*task.index / record.pack) : std::nullopt;
    const std::string own_id =
        allocation ? std::to_string(parse_number(job.id).value_or(0) * 1'000'000 + *allocation) : job.id;
    const auto expected = [&](const std::string& pattern) {
        if (pattern.empty() || pattern == "/dev/null") return pattern;
        return slurm::expected_log(pattern, job.id, allocation, own_id) +
               (job.is_packed ? fmt::format(".cell{}", task.index.value_or(0)) : "");
    };
    if (task.log.empty()) task.log = expected(record.log);
    if (task.error_log.empty()) task.error_log = expected(record.error_log);
}

std::vector<job::Task> judge_tasks(const Run& run, const job::Job& job, const job::RunRecord& record) {
    const auto allocations = slurm::parse_task_ranges(record.array).value_or(std::vector<slurm::TaskIndex>{0});
    std::vector<job::Task> tasks;
    for (const CellIndex cell : record.indexes()) {
        const std::string suffix = cell ? fmt::format(".{}", *cell) : "";
        const slurm::TaskIndex allocation = cell.value_or(0) / record.pack;
        TaskEvidence evidence{{}, run.batch ? &*run.batch : nullptr};
        if (run.state.contains("task" + suffix))
            evidence.record = job::parse_task_record(run.state.at("task" + suffix));
        if (run.batch) {
            const auto found =
                run.batch->tasks.find(std::ranges::lower_bound(allocations, allocation) - allocations.begin());
            if (found != run.batch->tasks.end()) evidence.task = &found->second;
        }
        evidence.cancelled =
            std::max(parse_number(text_in(run, "cancel")), parse_number(text_in(run, "cancel" + suffix)));
        job::Task& task = tasks.emplace_back(judge_task(evidence));
        task.index = cell;
        task.slurm_id = slurm::task_id(job.id, cell ? CellIndex(allocation) : cell);
        task.is_dropped = run.state.contains("dropped" + suffix);
        name_logs(task, job, record);
    }
    return tasks;
}

std::optional<job::Job> job_of(const Run& run, const config::Profile& profile) {
    const auto record = job::parse_record(text_in(run, "record"));
    const std::string owner = text_in(run, "owner");
    const bool never_had_job = run.batch && run.batch->state == "GONE" && owner.empty();
    if (!record || owner == "void" || never_had_job) return std::nullopt;
    jobfile::Sweep sweep = jobfile::parse_cells(text_in(run, "cells"));
    job::Job job = job::job_of_record(*record, run.id.token, sweep.keys);
    job.id = run.id.id;
    job.workdir = profile.run_folder(job.work_token) + "/work";
    job.tasks = judge_tasks(run, job, *record);
    job::give_values(job, std::move(sweep.cells));
    return job;
}

bool lacks_last_record(const Run& run, const job::Task& task) {
    return !job::parse_task_record(text_in(run, task.index ? fmt::format("task.{}", *task.index) : "task"))
                .state.is_end();
}

// A VM that is alive says so soon after a cancel.
bool is_cancel_unheard(const Run& run) {
    const auto cancelled = parse_number(text_in(run, "cancel"));
    return cancelled && unix_time() - *cancelled > time_to_notice_cancel.count() &&
           std::ranges::none_of(run.state,
                                [](const auto& entry) { return entry.second.starts_with("state=COMPLETING"); });
}

// What fails here is tried again by the next command.
void tidy_up(Cloud& cloud, Run& run) try {
    const std::string& token = run.id.token;
    const bool is_over = run.job ? run.job->ended() : text_in(run, "owner") == "void";
    if (is_over && run.id.has_secrets) cloud.batch.remove_secrets(token);
    BatchJob& batch = run.batch.value();
    if (!batch.has_ended()) {
        const bool has_idle_tasks =
            is_over && (!run.job || std::ranges::any_of(run.job->tasks, [&](const job::Task& task) {
                return task.state == job::State::cancelled && lacks_last_record(run, task);
            }));
        if (!batch.is_ending() && (has_idle_tasks || is_cancel_unheard(run))) cloud.batch.cancel(token);
    } else if (is_over) {
        std::erase_if(batch.tasks, [](const auto& entry) { return entry.second.state == "SUCCEEDED"; });
        cloud.bucket.write(cloud.state_path(token, "batch"), format_batch_job(batch));
        run.state["batch"] = format_batch_job(batch);
    }
} catch (const Error& error) {
    if (error.fault() == Fault::interrupted) throw;
    spdlog::debug("{}", error.what());
}

// Batch is asked before the records are read, so that a task cannot end unseen between the two.
void read_run(Cloud& cloud, Run& run, bool is_list) {
    try {
        run.batch = cloud.batch.find(run.id.token);
        if (!is_among(run.batch->state, Strings{"SUCCEEDED", "GONE"}))
            run.batch->tasks = cloud.batch.list_tasks(run.id.token);
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted || error.fault() == Fault::login_refused) throw;
        run.batch.reset();
        run.failure.emplace(Fault::no_answer, error.what(), "Running jobs go on. " + error.hint());
    }
    read_state(cloud, run, is_list);
    const bool is_settled = run.state.contains("batch");
    if (is_settled) {
        run.batch = parse_batch_job(run.state.at("batch"));
        run.failure.reset();
    }
    run.job = job_of(run, cloud.profile);
    if (run.batch && !is_settled) tidy_up(cloud, run);
}

}  // namespace

std::vector<Run> read_runs(Cloud& cloud, const std::vector<RunId>& ids, bool is_list) {
    std::vector<Run> runs;
    for (const RunId& id : ids) runs.push_back({id});
    in_parallel(runs.size(), [&](size_t number) {
        Run& run = runs[number];
        const fs::path cached = cache_folder_of(cloud.profile) / "ended" / run.id.token;
        if (const auto packed = is_list ? read_file(cached) : std::nullopt) {
            run.state = unpack_run(*packed);
            run.batch = parse_batch_job(text_in(run, "batch"));
            run.job = job_of(run, cloud.profile);
            return;
        }
        read_run(cloud, run, is_list);
        if (is_list && run.state.contains("batch")) save_to_cache(cached, pack_run(run.state));
    });
    return runs;
}

std::string stamp_of_run(Cloud& cloud, const std::string& token) {
    return stamp_of(cloud.bucket.list(cloud.state_path(token, "")));
}

}  // namespace jsub::backend::google
