#pragma once

#include "jsub/backend/google/api.hpp"
#include "jsub/backend/google/machine.hpp"
#include "jsub/backend/runner.hpp"
#include "jsub/plan/plan.hpp"

namespace jsub::backend::google {

/// A VM is also needed before the job's own time, to fetch its inputs, and after it, to store its files.
constexpr std::chrono::minutes time_to_fetch{5};
constexpr std::chrono::minutes time_to_fetch_datasets{50};
constexpr std::chrono::minutes time_to_store{10};

/// What Batch is asked to run.
struct Order {
    Machine machine;
    /// For one attempt of one task, fetching and storing included.
    std::chrono::seconds limit{};
    int retries = 0;
    size_t tasks = 1;
    /// How many may run at once, or 0.
    size_t parallel = 0;
    bool needs_docker = false;
    /// The folder of the run. The id is empty for a build, and the secret if there is none.
    std::string run = {};
    std::string id = {};
    std::string secret = {};
};

/// As `Capabilities::complete`.
void complete_plan(plan::JobPlan& plan, const config::Profile& profile);

std::chrono::seconds time_limit_of(const plan::JobPlan& plan);
std::vector<slurm::TaskIndex> array_tasks_of(const plan::JobPlan& plan);
Order order_for(const plan::JobPlan& plan);

/// As in `Rental`.
std::string describe_order(const Order& order);

/// The Job resource of Batch's API.
Json batch_job_for(const Order& order, const config::Profile& profile);

}  // namespace jsub::backend::google
