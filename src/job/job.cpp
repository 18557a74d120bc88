#include "jsub/job/job.hpp"

#include <algorithm>

namespace jsub::job {
namespace {

constexpr int killed_status = 128 + 9;
constexpr int highest_signal = 64;
constexpr int handover_seconds = 5;

// A shell reports death by a signal as 128 plus its number.
slurm::Exit exit_of_status(int status) {
    return {status, status > 128 && status <= 128 + highest_signal ? status - 128 : 0};
}

// A KILL may have been for lack of memory, and a TERM for any reason, which only Slurm knows for sure.
bool is_sure(const TaskRecord& record) {
    return record.state == "COMPLETED" || (record.state == "FAILED" && record.status != killed_status);
}

Task from_report(const slurm::Report& report) {
    Task task;
    task.state = report.state;
    task.reason = report.reason;
    task.restarts = report.restarts;
    task.partition = report.partition;
    task.nodes = report.nodes;
    const bool may_return = report.may_requeue && (report.state == "PREEMPTED" || report.state == "NODE_FAIL");
    task.ended = slurm::is_end_state(report.state) && !may_return;
    // A waiting job's times are only estimates, and one that was cancelled while waiting has no nodes.
    if (report.state != "PENDING" && !report.nodes.empty()) task.started = report.started;
    if (task.ended) task.finished = report.ended;
    // Slurm gives 0:0 for a job that it cancelled.
    if (task.ended && (report.state == "COMPLETED" || report.exit != slurm::Exit{})) task.exit = report.exit;
    return task;
}

Task from_record(const TaskRecord& record, std::string state) {
    Task task;
    task.state = std::move(state);
    task.ended = true;
    task.reason = record.reason;
    task.restarts = record.restarts;
    task.started = record.started;
    task.finished = record.written;
    task.partition = record.partition;
    task.nodes = record.nodes;
    return task;
}

Task judge_state(const Evidence& evidence) {
    const TaskRecord record = evidence.record.value_or(TaskRecord{});
    if (evidence.queued != nullptr) {
        const bool knows_better = evidence.shares_allocation && record.status && is_sure(record) &&
                                  record.restarts >= evidence.queued->restarts;
        return knows_better ? from_record(record, record.state) : from_report(*evidence.queued);
    }
    // A job may have queued the one that follows it just after squeue was asked.
    if (record.state == "REQUEUED" && evidence.now - record.written < handover_seconds) {
        Task task;
        task.state = "PENDING";
        return task;
    }
    const bool is_outdated = evidence.cancelled_at > record.restarts || evidence.requeued_at >= record.restarts;
    if (is_sure(record) && !is_outdated) return from_record(record, record.state);
    if (!evidence.queue_answered) {
        Task task;
        task.reason = "Slurm did not answer";
        return task;
    }
    if (evidence.accounted != nullptr && slurm::is_end_state(evidence.accounted->state))
        return from_report(*evidence.accounted);
    if (slurm::is_end_state(record.state) && !is_outdated) return from_record(record, record.state);
    const bool was_cancelled = evidence.cancelled_at >= record.restarts && evidence.cancelled_at > evidence.requeued_at;
    return from_record(record, was_cancelled ? "CANCELLED" : "UNKNOWN");
}

int rank_as_summary(const Task& task) {
    if (!task.ended) return task.state == "RUNNING" ? 0 : 1;
    if (task.state == "COMPLETED") return 4;
    return task.state == "CANCELLED" || task.state == "UNKNOWN" ? 3 : 2;
}

}  // namespace

Task judge_task(const Evidence& evidence) {
    Task task = judge_state(evidence);
    task.ending = !task.ended && task.state == "COMPLETING";
    if (!evidence.record) return task;

    const TaskRecord& record = *evidence.record;
    task.log = record.log;
    task.error_log = record.error_log;
    if (record.restarts < task.restarts) return task;
    task.ending = task.ending || (task.state == "RUNNING" && record.state != "RUNNING");
    if (task.ended && record.status) task.exit = exit_of_status(*record.status);
    return task;
}

std::chrono::seconds Task::elapsed(std::int64_t now) const {
    return std::chrono::seconds(started == 0 ? 0 : std::max<std::int64_t>((ended ? finished : now) - started, 0));
}

std::string Job::workdir_of(const Task& task) const {
    return task.index && !workdir.empty() && !shares_workdir ? workdir + '/' + std::to_string(*task.index) : workdir;
}

bool Job::ended() const {
    return std::ranges::all_of(tasks, &Task::ended);
}

std::int64_t Job::last_active() const {
    return std::max(submitted, std::ranges::max_element(tasks, {}, &Task::finished)->finished);
}

const Task& Job::summary() const {
    return *std::ranges::min_element(tasks, {}, rank_as_summary);
}

int Job::exit_status() const {
    const Task& task = summary();
    if (task.state == "COMPLETED") return 0;
    const slurm::Exit exit = task.exit.value_or(slurm::Exit{});
    if (exit.code != 0) return exit.code;
    return exit.signal != 0 && exit.signal <= highest_signal ? 128 + exit.signal : 1;
}

}  // namespace jsub::job
