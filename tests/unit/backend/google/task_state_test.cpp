#include "jsub/backend/google/task_state.hpp"

#include "jsub/backend/google/cloud.hpp"
#include "support.hpp"

namespace jsub::backend::google {
namespace {

struct StateCase {
    std::string record;
    BatchJob job;
    std::optional<BatchTask> task;
    std::string expected;
    bool is_cancelled = false;
};

}  // namespace

TEST_CASE("a task's state comes from its last record, and otherwise from Batch") {
    const Strings quota_and_start = {"delayed due to inadequate quotas", "Job state is set from SCHEDULED to RUNNING"};
    const std::vector<StateCase> cases = {
        {"COMPLETED", {"FAILED"}, {{"FAILED", 50001}}, "COMPLETED ended "},
        {"FAILED", {"SUCCEEDED"}, {}, "FAILED ended "},
        {"RUNNING", {"RUNNING"}, {{"RUNNING", 50001}}, "RUNNING live "},
        {"RUNNING", {"RUNNING"}, {{"PENDING", 50002}}, "PENDING live WaitingForVM"},
        {"REQUEUED", {"RUNNING"}, {{"RUNNING"}}, "PENDING live VMRestarting"},
        {"RUNNING", {"FAILED"}, {{"FAILED", 50001}}, "PREEMPTED ended Preempted"},
        {"RUNNING", {"RUNNING"}, {{"FAILED", 50006}}, "NODE_FAIL ended LostVM"},
        {"RUNNING", {"FAILED"}, {{"FAILED", 50005}}, "TIMEOUT ended "},
        {"RUNNING", {"FAILED"}, {}, "FAILED ended NoLastRecord"},
        {"RUNNING", {"SUCCEEDED"}, {}, "FAILED ended NoLastRecord"},
        {"RUNNING", {"GONE"}, {}, "UNKNOWN ended NoRecordInBatch"},
        {"RUNNING", {"RUNNING"}, {{"RUNNING"}}, "COMPLETING live ", true},
        {"", {"QUEUED"}, {}, "CANCELLED ended ", true},
        {"", {"QUEUED", 0, {quota_and_start.front()}}, {}, "PENDING live CloudQuota"},
        {"", {"RUNNING", 0, quota_and_start}, {{"PENDING"}}, "PENDING live WaitingForVM"},
        {"", {"FAILED", 0, {"code - CODE_GCE_ZONE_RESOURCE_POOL_EXHAUSTED"}}, {}, "BOOT_FAIL ended StockOut"}};
    for (const StateCase& one : cases) {
        TaskEvidence evidence{{}, &one.job, one.task ? &*one.task : nullptr};
        if (!one.record.empty()) evidence.record = job::parse_task_record("state=" + one.record);
        if (one.is_cancelled) evidence.cancelled = 1;
        const job::Task task = judge_task(evidence);
        CHECK(task.state.name() + (task.ended ? " ended " : " live ") + task.reason == one.expected);
    }
    CHECK_FALSE(judge_task({job::parse_task_record("state=RUNNING")}).ended);
}

TEST_CASE("the files of a run share one object") {
    rc::prop("any bytes come back", [](const std::string& first, const std::string& second) {
        const RunContents files = {{"job.sh", first}, {"state/record", second}, {"touched", ""}};
        RC_ASSERT(unpack_run(pack_run(files)) == files);
    });
}

}  // namespace jsub::backend::google
