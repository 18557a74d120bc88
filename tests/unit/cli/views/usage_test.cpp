#include "jsub/cli/views/usage.hpp"

#include "cli/views/output.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/job/reference.hpp"
#include "jsub/job/usage.hpp"
#include "jsub/ops/jobs/status.hpp"

namespace jsub::cli {

// The program held 200 MiB and computed for 1.5 seconds. It had asked for 4 CPUs, 8 GiB and 10 hours.
TEST_CASE("stats sets what a job used against what it asked for") {
    ScriptedCluster lab("stats");
    const job::JobUsage usage = ops::measure_job(lab.cluster, {job::Id("4")});
    const auto found = nlohmann::json::parse(usage_json(usage));
    check_members(found, R"({"id": "4", "name": "known", "state": "COMPLETED", "time_limit": 36000,
                             "suggested": ["cpus-per-task=1", "mem=384M", "time=5:00"]})");
    REQUIRE(found.at("nodes").size() == 1);
    const auto& node = found.at("nodes").at(0);
    check_members(node, R"({"node": "node1", "task": null, "cpus": 4, "memory_mib": 8192, "gpus": []})");
    CHECK(node.at("peak_memory_mib").get<double>() == Approx(220).margin(20));
    const double seconds = node.at("cpus_over_time").back().at(0);
    CHECK(node.at("cpus_used").get<double>() * seconds == Approx(1.65).margin(0.25));

    const std::string text = format_usage(usage, piped);
    CHECK_THAT(text, Catch::StartsWith("Job 4 (known): COMPLETED\n\nTime "));
    CHECK_THAT(text, Contains(" of 10:00:00\n") && Contains(" of 4 CPUs") && Contains(" MiB of 8.0 GiB"));
    CHECK_THAT(text, Catch::EndsWith("\nNext time, try: -s cpus-per-task=1 -s mem=384M -s time=5:00\n"));
}

TEST_CASE("stats suggests nothing for a job that was cut short, or has not run") {
    ScriptedCluster lab({recorded("why_time_limit"), recorded("why_held")});
    CHECK_THAT(format_usage(ops::measure_job(lab.cluster, {job::Id("1")}), piped),
               Catch::EndsWith("\nIt did not complete, so it may need more than this. `jsub why 1` says why.\n"));
    CHECK(format_usage(ops::measure_job(lab.cluster, {job::Id("5")}), piped) ==
          "Job 5 (held): PENDING (JobHeldUser)\nIt has not run.\n");
}

}  // namespace jsub::cli
