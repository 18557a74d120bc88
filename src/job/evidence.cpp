#include "jsub/job/evidence.hpp"

namespace jsub::job {
namespace {

constexpr int killed_status = 128 + 9;

constexpr int handover_seconds = 5;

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
    // Slurm requeues a job in one move, so nobody sees as PREEMPTED or NODE_FAIL one that will start again.
    task.ended = report.state.is_end();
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

// Such a cell waits for as long as its feeder lives.
Task judge_unqueued(const Evidence& evidence) {
    const Report* feeder = evidence.queued;
    Task task;
    task.is_unqueued = true;
    if (evidence.cancelled_at || (evidence.queue_answered && (feeder == nullptr || feeder->state.is_end()))) {
        task.state = State::cancelled;
        task.ended = true;
    } else if (feeder == nullptr) {
        task.reason = "Slurm did not answer";
    } else {
        task.state = State::pending;
        task.reason = feeder->reason.starts_with("JobHeld") ? feeder->reason : "NotQueuedYet";
        task.partition = feeder->partition;
    }
    return task;
}

// In a federation, a sibling cluster has the job. If that has not answered, only the job's own record tells its state.
Task judge_revoked(const Report& report, const TaskRecord& record) {
    if (record.state.is_end()) return from_record(record, record.state);
    Task task;
    task.state = record.state == State::running ? State::running : State::pending;
    task.partition = report.partition;
    task.nodes = record.nodes;
    task.started = record.state == State::running ? record.started : 0;
    return task;
}

Task judge_state(const Evidence& evidence) {
    if (evidence.is_unqueued) return judge_unqueued(evidence);
    const TaskRecord record = evidence.record.value_or(TaskRecord{});
    if (evidence.queued != nullptr && evidence.queued->state == State::revoked)
        return judge_revoked(*evidence.queued, record);
    if (evidence.queued != nullptr) {
        // Slurm 20.11 lists as FAILED a job that has ended at the TERM of its grace time.
        const bool ended_in_grace = evidence.queued->state == State::failed && record.state == State::preempted;
        // Slurm 24.11 lists as PREEMPTED a job that has completed after it was requeued in its grace time.
        const bool may_be_wrong = evidence.shares_allocation || evidence.queued->state == State::preempted;
        const bool knows_better = (ended_in_grace || (may_be_wrong && is_sure(record))) && record.status &&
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

Exit exit_of_status(int status) {
    return {status, status > 128 && status <= 128 + highest_signal ? status - 128 : 0};
}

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
