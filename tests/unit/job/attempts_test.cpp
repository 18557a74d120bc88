#include "jsub/job/attempts.hpp"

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
