#include "jsub/workflow/job.hpp"
#include "jsub/workflow/recipe.hpp"
#include "jsub/workflow/rsync.hpp"
#include "support.hpp"

namespace jsub::workflow {
namespace {

slurm::Report report_of(const std::string& state, slurm::Exit exit = {}) {
    slurm::Report report;
    report.state = state;
    report.exit = exit;
    return report;
}

TaskRecord record_saying(const std::string& state, const std::string& status = "") {
    return parse_task_record("state=" + state + "\nstatus=" + status + "\nrestarts=0\n");
}

int status_of(const std::vector<Task>& tasks) {
    Job job;
    job.tasks = tasks;
    return job.exit_status();
}

}  // namespace

TEST_CASE("squeue is believed first") {
    slurm::Report pending = report_of("PENDING");
    pending.restarts = 1;
    const slurm::Report done = report_of("COMPLETED");
    const Task requeued =
        judge_task({.queued = &pending, .accounted = &done, .record = record_saying("COMPLETED", "0")});
    CHECK(requeued.state == "PENDING");
    CHECK_FALSE(requeued.ended);

    slurm::Report preempted = report_of("PREEMPTED");
    CHECK(judge_task({.queued = &preempted}).ended);
    preempted.may_requeue = true;
    CHECK_FALSE(judge_task({.queued = &preempted}).ended);
}

TEST_CASE("a job that has left the queue") {
    const slurm::Report out_of_memory = report_of("OUT_OF_MEMORY", {0, 125});
    const slurm::Report lagging = report_of("RUNNING");
    CHECK(judge_task({.accounted = &lagging, .record = record_saying("FAILED", "7")}).exit == slurm::Exit{7, 0});
    CHECK(judge_task({.accounted = &out_of_memory, .record = record_saying("FAILED", "137")}).state == "OUT_OF_MEMORY");
    CHECK(judge_task({.accounted = &lagging, .record = record_saying("RUNNING")}).state == "UNKNOWN");
    CHECK(judge_task({.cancelled_at = 0}).state == "CANCELLED");
    CHECK(judge_task({.record = record_saying("COMPLETED", "0"), .cancelled_at = 0}).state == "COMPLETED");
    CHECK(judge_task({.record = record_saying("COMPLETED", "0"), .cancelled_at = 1}).state == "CANCELLED");
}

TEST_CASE("a failed query never means that a job has ended") {
    const Task task = judge_task({.queue_answered = false, .record = record_saying("PREEMPTED")});
    CHECK(task.state == "UNKNOWN");
    CHECK_FALSE(task.ended);
}

TEST_CASE("the exit status is 0 only for a completed job") {
    const auto task_in = [](const std::string& state, slurm::Exit exit = {}) {
        const slurm::Report report = report_of(state, exit);
        return judge_task({.queued = &report});
    };
    CHECK(status_of({task_in("COMPLETED")}) == 0);
    CHECK(status_of({task_in("TIMEOUT")}) == 1);
    CHECK(status_of({task_in("FAILED", {0, 9})}) == 137);
    CHECK(status_of({task_in("COMPLETED"), task_in("CANCELLED"), task_in("FAILED", {7, 0})}) == 7);
}

TEST_CASE("channels never gain defaults") {
    const auto channels = [](const Strings& given) {
        jobfile::Environment environment;
        environment.channels = given;
        return channels_for(environment);
    };
    CHECK(channels({}) == Strings{"conda-forge"});
    CHECK(channels({"nodefaults"}) == Strings{"conda-forge"});
    CHECK(channels({"lab"}) == Strings{"lab", "conda-forge"});
    CHECK(channels({"lab", "nodefaults"}) == Strings{"lab"});
    CHECK(channels({"file:///c"}) == Strings{"file:///c"});
}

TEST_CASE("rsync's progress is added up") {
    RsyncProgress progress;
    progress.feed(
        "a b c d\n\r  32,768   3%  0.00kB/s  0:00:00\r  1,000,000 100%  9.1MB/s  0:00:00 (xfr#1, to-chk=1/3)\nb\n\r  "
        "5");
    progress.feed("00  50%  1.0kB/s  0:00:01\r");
    CHECK(progress.files == 1);
    CHECK(progress.bytes == 1'000'000);
    CHECK(progress.bytes_of_current_file == 500);
}

}  // namespace jsub::workflow
