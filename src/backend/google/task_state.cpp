#include "jsub/backend/google/task_state.hpp"

#include <fmt/format.h>

#include "jsub/job/evidence.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend::google {
namespace {

using job::State;

// Batch's own exit codes, and that of the VM's program if it may not use the bucket.
constexpr int preempted_code = 50001;
constexpr int timed_out_code = 50005;
constexpr int no_access_code = 77;

bool is_lost_vm(std::optional<int> code) {
    return code > preempted_code && code <= 50006 && code != timed_out_code;
}

// Returns the reason and the event, if Batch has said since its last progress why it has no VM.
std::pair<std::string, std::string> find_obstacle(const BatchJob& job) {
    static const std::vector<std::pair<std::string, std::string>> signs = {
        {"resource_pool_exhausted", "StockOut"},   {"stockout", "StockOut"},
        {"not have enough resources", "StockOut"}, {"quota", "CloudQuota"},
        {"agent reporting", "MissingRole"},        {"permission", "MissingRole"}};
    for (const std::string& event : Strings(job.events.rbegin(), job.events.rend())) {
        if (contains(event, "to RUNNING")) break;
        for (const auto& [sign, reason] : signs) {
            if (contains(to_lower(event), sign)) return {reason, event};
        }
    }
    return {};
}

std::string reason_or(const BatchJob& job, const char* otherwise) {
    const std::string reason = find_obstacle(job).first;
    return reason.empty() ? otherwise : reason;
}

// Batch has ended a task that has left no last record.
void end_as_batch_says(job::Task& task, const TaskEvidence& evidence) {
    const std::optional<int> code = evidence.task != nullptr ? evidence.task->exit_code : std::nullopt;
    const auto end = [&](State state, std::string reason) {
        task.state = std::move(state);
        task.reason = std::move(reason);
    };
    task.ended = true;
    task.finished = std::max(evidence.job->updated, task.started);
    if (evidence.cancelled) return end(State::cancelled, "");
    if (evidence.job->state == "CANCELLED") return end(State::cancelled, "CancelledInBatch");
    if (evidence.job->state == "GONE") return end(State::unknown, "NoRecordInBatch");
    if (code == preempted_code) return end(State::preempted, "Preempted");
    if (code == timed_out_code) return end(State::timeout, "");
    if (is_lost_vm(code)) return end(State::node_fail, "LostVM");
    if (code == no_access_code) return end(State::failed, "NoBucketAccess");
    if (code || evidence.record) return end(State::failed, "NoLastRecord");
    end(State::boot_fail, reason_or(*evidence.job, "NoVM"));
}

}  // namespace

job::Task judge_task(const TaskEvidence& evidence) {
    const job::TaskRecord record = evidence.record.value_or(job::TaskRecord{});
    job::Task task;
    task.restarts = record.restarts;
    task.started = record.started;
    task.nodes = record.nodes;
    task.log = record.log;
    task.error_log = record.error_log;
    const std::string in_batch = evidence.task != nullptr ? evidence.task->state : "";
    const bool has_vm = evidence.record && record.state != State::requeued && in_batch != "PENDING";
    if (record.state.is_end()) {
        task.state = record.state;
        task.ended = true;
        task.finished = record.written;
        if (record.state == State::preempted) task.reason = "Preempted";
        if (record.status) task.exit = job::exit_of_status(*record.status);
    } else if (evidence.job == nullptr) {
        task.reason = "Batch did not answer";
    } else if (evidence.job->has_ended() || is_among(in_batch, Strings{"SUCCEEDED", "FAILED", "UNEXECUTED"})) {
        end_as_batch_says(task, evidence);
    } else if (evidence.cancelled && !has_vm) {
        task.state = State::cancelled;
        task.ended = true;
        task.finished = *evidence.cancelled;
    } else if (has_vm) {
        task.state = evidence.cancelled || evidence.job->is_ending() ? State::completing : State::running;
    } else {
        task.state = State::pending;
        task.reason = in_batch != "RUNNING" ? reason_or(*evidence.job, "WaitingForVM")
                      : evidence.record     ? "VMRestarting"
                                            : "VMStarting";
        task.restarts += evidence.record ? 1 : 0;
        task.started = 0;
        task.nodes.clear();
    }
    return task;
}

std::map<std::string, diagnosis::Diagnosis> explain_reasons(const BatchJob& batch, const job::Job& job,
                                                            const config::Profile& profile) {
    const std::string event = find_obstacle(batch).second;
    Strings last_events(batch.events.end() - std::min<std::ptrdiff_t>(3, std::ssize(batch.events)), batch.events.end());
    std::ranges::transform(last_events, last_events.begin(), printable);
    const std::string again = "jsub rerun " + job.base_id() + (job.tasks.front().index ? " --failed" : "");
    const std::string check = "jsub init -C " + profile.name;
    // A job that still waits has no lines beside its sentence.
    const auto obstacle = [&](const char* cause, const std::string& words, const std::string& command) {
        const bool has_ended = batch.has_ended();
        return diagnosis::Diagnosis{
            cause,
            has_ended ? fmt::format("It never got a VM, since {}.", words)
                      : fmt::format("{}. Batch says: {}", words, event.substr(0, event.find_last_not_of(". ") + 1)),
            {printable(event)},
            has_ended || command == check ? command : ""};
    };
    return {
        {"StockOut",
         obstacle("stock-out",
                  fmt::format("Google has no VM of this kind free in {}; another GPU or region may have one",
                              profile.region),
                  again)},
        {"CloudQuota",
         obstacle("cloud-quota",
                  fmt::format("the project's quota in {} is too low; Google's console raises it, under IAM & Admin",
                              profile.region),
                  again)},
        {"MissingRole",
         obstacle("missing-role", "the VMs' service account seems to lack a role, such as roles/batch.agentReporter",
                  check)},
        {"NoBucketAccess",
         {"missing-role",
          fmt::format("Its VM may not use the bucket. The VMs' service account needs the role "
                      "roles/storage.objectAdmin on gs://{}.",
                      profile.bucket),
          {},
          check}},
        {"NoVM", {"no-vm", "Batch gave up before a VM had started it.", last_events}},
        {"Preempted",
         {"preempted", "Google took its spot VM away, and it has no attempts left.", {}, again + " --continue"}},
        {"LostVM",
         {"node-failure", "Its VM was lost, and it has no attempts left.", last_events, again + " --continue"}},
        {"NoLastRecord",
         {"no-record",
          "Its VM has not stored how it ended. Batch ends a whole job after 14 days, and an `image` of your own needs "
          "Python 3.9.",
          last_events}},
        {"CancelledInBatch", {"cancelled", "Someone cancelled it in Batch, and not with jsub.", last_events}},
        {"NoRecordInBatch",
         {"no-record",
          "It left no last record, and Batch has none: its job there was deleted, or is over 60 days old."}},
    };
}

}  // namespace jsub::backend::google
