#include "jsub/job/attempts.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::job {
namespace {

Job attempt(const std::string& token, const std::map<slurm::TaskIndex, std::string>& states) {
    Job job;
    job.token = token;
    job.first_token = "first";
    job.all_indexes = {0, 1, 2};
    for (const auto& [index, state] : states) {
        Task& task = job.tasks.emplace_back();
        task.index = index;
        task.state = State::parse(state);
        task.ended = task.state.is_end();
    }
    return job;
}

}  // namespace

TEST_CASE("a job is named with or without its cluster") {
    rc::prop("both parts come back", [] {
        const std::string cluster = *text_of({"lab", ":", "1", "_", ".", "-", " "});
        const auto id = *rc::gen::element<std::string>("812", "812_3", "812+1", "812_[0-8:2]");
        const JobReference job = parse_job_reference(cluster.empty() ? id : cluster + ':' + id);
        RC_ASSERT(job.cluster == cluster && job.id.text() == id);
    });
    for (const char* wrong : {"", "lab:", ":1", "lab", "1:lab", "]"})
        CHECK_THAT(error_of([&] { parse_job_reference(wrong); }), Contains("not a job id"));
}

TEST_CASE("indexes are written as Slurm reads them") {
    CHECK(slurm::format_task_ranges({1, 2, 3, 9}) == "1-3,9");
    rc::prop("they come back", [] {
        const auto set = *rc::gen::nonEmpty(
            rc::gen::container<std::set<slurm::TaskIndex>>(rc::gen::inRange<slurm::TaskIndex>(0, 400)));
        const std::vector<slurm::TaskIndex> indexes(set.begin(), set.end());
        RC_ASSERT(slurm::parse_task_ranges(slurm::format_task_ranges(indexes)).value() == indexes);
    });
}

TEST_CASE("of each cell, the newest attempt that has not failed counts") {
    const WholeSweep whole =
        choose_attempts({attempt("second", {{0, "FAILED"}, {1, "FAILED"}}),
                         attempt("first", {{0, "COMPLETED"}, {1, "FAILED"}}), attempt("third", {{1, "RUNNING"}})});
    Strings chosen;
    for (const Job& job : whole.jobs) {
        for (const Task& task : job.tasks) chosen.push_back(slurm::task_id(job.token, task.index));
    }
    CHECK(chosen == Strings{"first_0", "third_1"});
    CHECK(whole.missing == std::vector<slurm::TaskIndex>{2});
}

}  // namespace jsub::job
