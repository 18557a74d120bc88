#include "jsub/backend/status.hpp"

#include "jsub/job/job.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/transport/connection.hpp"
#include "jsub/util/text.hpp"
#include "recorded.hpp"

namespace jsub::ops {
namespace {

// `2 FAILED`, with `live` after a task that has not ended.
Strings task_states(const backend::Status& status) {
    Strings states;
    for (const job::Job& job : status.jobs) {
        for (const job::Task& task : job.tasks)
            states.push_back(job.id_of(task) + ' ' + task.state.name() + (task.ended ? "" : " live"));
    }
    return states;
}

}  // namespace

TEST_CASE("each job has its true state, whoever still knows it") {
    struct Case {
        std::string recording;
        std::string scheduler;
        /// The jobs whose own records do not say for sure how they ended.
        std::string cancelled, running, held, foreign;
    };
    const std::vector<Case> cases = {
        {"list", "slurm", "3 CANCELLED", "4 RUNNING live", "5 PENDING live", "9 PENDING live"},
        {"list_no_scheduler", "none", "3 CANCELLED", "4 RUNNING live", "5 PENDING live", ""},
        // A job that got a TERM may have been requeued, which only Slurm could tell.
        {"list_squeue_fails", "slurm", "3 UNKNOWN live", "4 UNKNOWN live", "5 UNKNOWN live", ""},
        // Jobs 4 and 5 were cancelled by hand. The held one never ran, so only accounting knows that.
        {"list_forgotten", "slurm", "3 CANCELLED", "4 CANCELLED", "5 CANCELLED", ""},
        {"list_forgotten_no_accounting", "slurm", "3 CANCELLED", "4 CANCELLED", "5 UNKNOWN", ""},
    };
    for (const Case& row : cases) {
        CAPTURE(row.recording);
        Strings expected = {"1 COMPLETED", "2 FAILED",      row.cancelled, row.running,
                            row.held,      "6_0 COMPLETED", "6_1 FAILED",  "6_2 COMPLETED"};
        if (!row.foreign.empty()) expected.push_back(row.foreign);
        ScriptedCluster lab(row.recording, row.scheduler);
        const backend::Status status = list_jobs(lab.cluster, false);
        REQUIRE(task_states(status) == expected);
        CHECK(status.failure.has_value() == (row.recording == "list_squeue_fails"));
        CHECK(status.jobs[0].exit_status() == 0);
        CHECK(status.jobs[1].exit_status() == 7);
        CHECK(status.jobs[2].exit_status() != 0);
        CHECK(status.jobs[5].exit_status() == 1);
    }
}

TEST_CASE("a job that ended over a day ago by the cluster's clock is only in the whole history") {
    Answer later = recorded("list");
    std::string& clock = later.reply.value().at("clock");
    clock = std::to_string(std::stoll(clock) + 25 * 3600);
    ScriptedCluster lab({later, later});
    CHECK(task_states(list_jobs(lab.cluster, false)) == Strings{"4 RUNNING live", "5 PENDING live", "9 PENDING live"});
    CHECK(list_jobs(lab.cluster, true).jobs.size() == 7);
    CHECK(lab.requests.front().arguments.at("scope") == "recent");
    CHECK(lab.requests.back().arguments.at("scope") == "all");
}

TEST_CASE("an id picks a job, or some of its tasks") {
    const std::map<Strings, Strings> cases = {{{"6"}, {"6_0 COMPLETED", "6_1 FAILED", "6_2 COMPLETED"}},
                                              {{"6_1"}, {"6_1 FAILED"}},
                                              {{"6_2", "6_[0-2:2]"}, {"6_2 COMPLETED", "6_0 COMPLETED"}}};
    for (const auto& [ids, expected] : cases) {
        ScriptedCluster lab("list_sweep");
        CHECK(task_states(find_jobs(lab.cluster, job::parse_ids(ids))) == expected);
        CHECK(lab.requests.at(0).arguments.at("id_list") == "6");
    }
    ScriptedCluster lab("list_sweep");
    CHECK_THAT(error_of([&] { find_jobs(lab.cluster, {job::Id("6_3")}); }), Contains("you have no job 6_3 on lab"));
}

TEST_CASE("accounting knows a forgotten job that jsub did not submit") {
    ScriptedCluster lab("list_forgotten_foreign");
    const backend::Status status = find_jobs(lab.cluster, {job::Id("9")});
    REQUIRE(task_states(status) == Strings{"9 CANCELLED"});
    CHECK(status.jobs[0].name == "by-hand");
    CHECK(status.jobs[0].token.empty());
}

TEST_CASE("a job is not called missing while squeue fails") {
    ScriptedCluster lab("list_squeue_fails");
    const std::string error = error_of([&] { find_jobs(lab.cluster, {job::Id("9")}); });
    CHECK_THAT(error, Contains("Slurm did not answer") && Contains("Unable to contact slurm controller"));
}

TEST_CASE("a status call is repeated once if its reply is lost") {
    ScriptedCluster once({{"status"}, recorded("list")});
    CHECK(list_jobs(once.cluster, false).jobs.size() == 7);
    ScriptedCluster twice({Answer{"status"}, Answer{"status"}});
    CHECK_THROWS_AS(list_jobs(twice.cluster, false), transport::LostCall);
}

}  // namespace jsub::ops
