#include "jsub/backend/host/rsync.hpp"
#include "jsub/environment/recipe.hpp"
#include "jsub/job/job.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/slurm/reports.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::ops {
namespace {

slurm::Report report_of(const std::string& state, slurm::Exit exit = {}) {
    slurm::Report report;
    report.state = state;
    report.exit = exit;
    return report;
}

job::TaskRecord record_saying(const std::string& state, const std::string& status = "") {
    return job::parse_task_record("state=" + state + "\nstatus=" + status + "\nrestarts=0\n");
}

int status_of(const std::vector<job::Task>& tasks) {
    job::Job job;
    job.tasks = tasks;
    return job.exit_status();
}

}  // namespace

TEST_CASE("squeue is believed first") {
    slurm::Report pending = report_of("PENDING");
    pending.restarts = 1;
    const slurm::Report done = report_of("COMPLETED");
    const job::Task requeued =
        job::judge_task({.queued = &pending, .accounted = &done, .record = record_saying("COMPLETED", "0")});
    CHECK(requeued.state == "PENDING");
    CHECK_FALSE(requeued.ended);

    slurm::Report preempted = report_of("PREEMPTED");
    CHECK(job::judge_task({.queued = &preempted}).ended);
    preempted.may_requeue = true;
    CHECK_FALSE(job::judge_task({.queued = &preempted}).ended);
}

TEST_CASE("a job that has left the queue") {
    const slurm::Report out_of_memory = report_of("OUT_OF_MEMORY", {0, 125});
    const slurm::Report lagging = report_of("RUNNING");
    CHECK(job::judge_task({.accounted = &lagging, .record = record_saying("FAILED", "7")}).exit == slurm::Exit{7, 0});
    CHECK(job::judge_task({.accounted = &out_of_memory, .record = record_saying("FAILED", "137")}).state ==
          "OUT_OF_MEMORY");
    CHECK(job::judge_task({.accounted = &lagging, .record = record_saying("RUNNING")}).state == "UNKNOWN");
    CHECK(job::judge_task({.cancelled_at = 0}).state == "CANCELLED");
    CHECK(job::judge_task({.record = record_saying("COMPLETED", "0"), .cancelled_at = 0}).state == "COMPLETED");
    CHECK(job::judge_task({.record = record_saying("COMPLETED", "0"), .cancelled_at = 1}).state == "CANCELLED");
}

TEST_CASE("a failed query never means that a job has ended") {
    const job::Task task = job::judge_task({.queue_answered = false, .record = record_saying("PREEMPTED")});
    CHECK(task.state == "UNKNOWN");
    CHECK_FALSE(task.ended);
}

TEST_CASE("the exit status is 0 only for a completed job") {
    const auto task_in = [](const std::string& state, slurm::Exit exit = {}) {
        const slurm::Report report = report_of(state, exit);
        return job::judge_task({.queued = &report});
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
        return environment::channels_for(environment);
    };
    CHECK(channels({}) == Strings{"conda-forge"});
    CHECK(channels({"nodefaults"}) == Strings{"conda-forge"});
    CHECK(channels({"lab"}) == Strings{"lab", "conda-forge"});
    CHECK(channels({"lab", "nodefaults"}) == Strings{"lab"});
    CHECK(channels({"file:///c"}) == Strings{"file:///c"});
}

TEST_CASE("rsync's progress is added up") {
    backend::RsyncProgress progress;
    progress.feed(
        "a b c d\n\r  32,768   3%  0.00kB/s  0:00:00\r  1,000,000 100%  9.1MB/s  0:00:00 (xfr#1, to-chk=1/3)\nb\n\r  "
        "5");
    progress.feed("00  50%  1.0kB/s  0:00:01\r");
    CHECK(progress.files == 1);
    CHECK(progress.bytes == 1'000'000);
    CHECK(progress.bytes_of_current_file == 500);
}

}  // namespace jsub::ops
