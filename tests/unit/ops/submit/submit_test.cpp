#include "jsub/ops/submit/submit.hpp"

#include <set>

#include "jsub/ops/submit/pending.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/text.hpp"
#include "recorded.hpp"

namespace jsub::ops {
namespace {

// A small project, and a cluster to send it to.
struct Submitter {
    Submitted submit_with(std::deque<Answer> answers, const std::vector<slurm::Option>& options = {}) {
        folder.write("jsub.yaml", "entrypoint: ls\n");
        lab.answers = std::move(answers);
        plan::Overrides overrides;
        overrides.options = options;
        return submit(lab.cluster, project::load_project(folder.path), overrides);
    }

    Error failure_with(std::deque<Answer> answers, const std::vector<slurm::Option>& options = {}) {
        try {
            submit_with(std::move(answers), options);
        } catch (const Error& error) {
            return error;
        }
        throw std::logic_error("the job was queued");
    }

    TestFolder folder;
    ScriptedCluster lab{std::deque<Answer>{}};
};

const Answer lost_submit{"submit"};
const Answer found_no_job{"look_up", transport::Reply{}};
const Answer found_job_41{"look_up", transport::Reply{{"id", "41"}}};

// The site of the recordings, whose default partition allows two days.
std::string recorded_limits() {
    return std::string(trim(recorded("nodes").reply.value().at("limits")));
}

Answer limits_changed() {
    return {"submit", transport::Reply{{"limits", recorded_limits()}}};
}

}  // namespace

TEST_CASE_METHOD(Submitter, "a submit takes one call, and the next sends no files") {
    const Submitted job = submit_with({recorded("submit_queued")});
    CHECK(job.id == "1");
    CHECK(job.sent.files == 1);
    CHECK(lab.sent("token") == Strings{job.token});
    CHECK(lab.notes.empty());
    CHECK(submit_with({recorded("submit_queued")}).sent.files == 0);
}

TEST_CASE_METHOD(Submitter, "a job whose reply was lost is found, and not submitted again") {
    const Submitted job = submit_with({lost_submit, found_job_41});
    CHECK(job.id == "41");
    CHECK(lab.sent("token") == Strings{job.token, job.token});
    CHECK_THAT(lab.notes, Contains("The connection broke"));
}

TEST_CASE_METHOD(Submitter, "a lost submit that queued no job is sent again as a new run") {
    const Submitted job = submit_with({lost_submit, found_no_job, recorded("submit_queued")});
    CHECK(job.id == "1");
    const std::string first = lab.sent("token").at(0);
    CHECK(lab.sent("token") == Strings{first, first, job.token});
    CHECK(job.token != first);
    CHECK(job.plan.work_folder == "/home/ada/jsub/runs/" + job.token + "/work");
}

TEST_CASE_METHOD(Submitter, "a submit gives up after seven lost tries") {
    std::deque<Answer> answers;
    for (int tries = 0; tries < 7; ++tries) answers.insert(answers.end(), {lost_submit, found_no_job});
    const Error error = failure_with(answers);
    CHECK(error.fault() == Fault::unreachable);
    CHECK_THAT(error.what(), Contains("no job was queued"));
    const Strings tokens = lab.sent("token");
    CHECK(std::set(tokens.begin(), tokens.end()).size() == 7);
    CHECK(lab.answers.empty());
    // Nothing is left to find out, so this makes no call.
    CHECK_NOTHROW(report_pending_submits(lab.cluster));
}

TEST_CASE_METHOD(Submitter, "if the look-up fails too, the next command finds out") {
    const Answer failed{"look_up", transport::Reply{{"error", join({"cannot write", "", "failed"}, {"\0", 1})}}};
    CHECK_THAT(failure_with({lost_submit, failed}).what(), Contains("the job may or may not be queued"));
    lab.answers = {found_job_41};
    report_pending_submits(lab.cluster);
    CHECK_THAT(lab.notes, Contains("it did queue job 41"));
    CHECK(lab.sent("token") == Strings(3, lab.sent("token").at(0)));
}

TEST_CASE_METHOD(Submitter, "an archive that the cluster has lost is sent again") {
    submit_with({recorded("submit_queued")});
    const std::string archive = lab.sent("archive_name").at(0);
    const Answer missing{"submit", transport::Reply{{"missing_archives", archive + '\0'}}};
    CHECK(submit_with({missing, recorded("submit_queued")}).sent.files == 1);
    const Strings archives = lab.sent("archive_bytes");
    REQUIRE(archives.size() == 3);
    CHECK(archives[1].empty());
    CHECK_FALSE(archives[2].empty());
}

TEST_CASE_METHOD(Submitter, "a job that fits the changed limits is sent again as the same run") {
    const Submitted job = submit_with({limits_changed(), recorded("submit_queued")}, {{"time", "1-0"}});
    CHECK(lab.sent("token") == Strings{job.token, job.token});
    // A job of another shape has the limits confirmed again, and by then the laptop knows the new ones.
    submit_with({recorded("submit_queued")}, {{"nodes", "2"}});
    CHECK(lab.sent("limits") == Strings{sha256(""), "", sha256(recorded_limits())});
}

TEST_CASE_METHOD(Submitter, "a job that the changed limits rule out is not sent again") {
    const Error error = failure_with({limits_changed()}, {{"time", "3-0"}});
    CHECK(error.fault() == Fault::rejected);
    CHECK_THAT(error.what(), Contains("can never start") && Contains("2 days"));
    CHECK_THAT(error.hint(), Contains("-s partition=gpu"));
}

TEST_CASE_METHOD(Submitter, "sbatch's rejection is passed on in its own words") {
    const Error reservation = failure_with({recorded("submit_bad_reservation")}, {{"reservation", "absent"}});
    CHECK(reservation.fault() == Fault::rejected);
    CHECK_THAT(reservation.what(), Catch::Equals("Slurm did not queue the job: Requested reservation is invalid"));

    const Error option = failure_with({recorded("submit_bad_option")}, {{"no-such-option", "1"}});
    CHECK(option.fault() == Fault::usage);
    CHECK_THAT(option.what(), Contains("unrecognized option '--no-such-option=1'") && !Contains("sbatch"));
    CHECK_THAT(option.hint(), Contains("spelling"));
    CHECK(lab.requests.size() == 2);
}

}  // namespace jsub::ops
