#include "jsub/job/evidence.hpp"

namespace jsub::job {
namespace {

constexpr int killed_status = 128 + 9;

constexpr int handover_seconds = 5;

// A shell reports death by a signal as 128 plus its number.
Exit exit_of_status(int status) {
    return {status, status > 128 && status <= 128 + highest_signal ? status - 128 : 0};
}

// A KILL may have been for lack of memory, and a TERM for any reason, which only Slurm knows for sure.
bool is_sure(const TaskRecord& record) {
    return record.state == State::completed || (record.state == State::failed && record.status != killed_status);
}

Task from_report(const Report& report) {
    Task task;
    task.state = report.state;
    task.reason = report.reason;
    task.restarts = report.restarts;
    task.partition = report.partition;
    task.nodes = report.nodes;
    const bool may_return =
        report.may_requeue && (report.state == State::preempted || report.state == State::node_fail);
    task.ended = report.state.is_end() && !may_return;
    // A waiting job's times are only estimates, and one that was cancelled while waiting has no nodes.
    if (report.state != State::pending && !report.nodes.empty()) task.started = report.started;
    if (task.ended) task.finished = report.ended;
    // Slurm gives 0:0 for a job that it cancelled.
    if (task.ended && (report.state == State::completed || report.exit != Exit{})) task.exit = report.exit;
    return task;
}

Task from_record(const TaskRecord& record, State state) {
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
    if (record.state == State::requeued && evidence.now - record.written < handover_seconds) {
        Task task;
        task.state = State::pending;
        return task;
    }
    const bool is_outdated = evidence.cancelled_at > record.restarts || evidence.requeued_at >= record.restarts;
    if (is_sure(record) && !is_outdated) return from_record(record, record.state);
    if (!evidence.queue_answered) {
        Task task;
        task.reason = "Slurm did not answer";
        return task;
    }
    if (evidence.accounted != nullptr && evidence.accounted->state.is_end()) return from_report(*evidence.accounted);
    if (record.state.is_end() && !is_outdated) return from_record(record, record.state);
    const bool was_cancelled = evidence.cancelled_at >= record.restarts && evidence.cancelled_at > evidence.requeued_at;
    return from_record(record, was_cancelled ? State::cancelled : State::unknown);
}

}  // namespace

Task judge_task(const Evidence& evidence) {
    Task task = judge_state(evidence);
    task.ending = !task.ended && task.state == State::completing;
    if (!evidence.record) return task;

    const TaskRecord& record = *evidence.record;
    task.log = record.log;
    task.error_log = record.error_log;
    if (record.restarts < task.restarts) return task;
    task.ending = task.ending || (task.state == State::running && record.state != State::running);
    if (task.ended && record.status) task.exit = exit_of_status(*record.status);
    return task;
}

}  // namespace jsub::job
