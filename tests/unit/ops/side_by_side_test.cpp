#include "jsub/ops/side_by_side.hpp"

#include <condition_variable>

#include "jsub/backend/cluster.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/transport/connection.hpp"
#include "recorded.hpp"

namespace jsub::ops {

TEST_CASE("calls to two clusters overlap") {
    std::mutex mutex;
    std::condition_variable changed;
    int calls = 0;
    // Neither host answers before both have been called. The time limit only ends a test that would hang.
    const auto waiting_caller = [&](const std::string& recording) {
        return [&, reply = recorded(recording).reply.value()](const transport::Request&) {
            std::unique_lock held(mutex);
            ++calls;
            changed.notify_all();
            if (!changed.wait_for(held, std::chrono::minutes(1), [&] { return calls == 2; }))
                throw std::logic_error("the other cluster was not called meanwhile");
            return reply;
        };
    };
    std::deque<backend::Cluster> clusters;
    clusters.emplace_back(recorded_profile("slurm"), backend::Events{}, waiting_caller("list"));
    clusters.emplace_back(recorded_profile("none"), backend::Events{}, waiting_caller("list_no_scheduler"));

    auto results = side_by_side(clusters, [](backend::Cluster& cluster) { return list_jobs(cluster, false); });
    CHECK(results.at(0).get().jobs.size() == 7);
    CHECK(results.at(1).get().jobs.size() == 6);
}

TEST_CASE("one cluster's failure leaves the other's result") {
    std::deque<ScriptedCluster> labs;
    labs.emplace_back(std::deque<Answer>(2, {"status"}));
    labs.emplace_back("list");
    auto results = side_by_side(labs, [](ScriptedCluster& lab) { return list_jobs(lab.cluster, false); });
    CHECK_THROWS_AS(results.at(0).get(), transport::LostCall);
    CHECK(results.at(1).get().jobs.size() == 7);
}

}  // namespace jsub::ops
