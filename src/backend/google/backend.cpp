#include "jsub/backend/google/backend.hpp"

#include "jsub/backend/google/environments.hpp"
#include "jsub/backend/google/files.hpp"
#include "jsub/backend/google/order.hpp"
#include "jsub/backend/google/runner.hpp"
#include "jsub/backend/google/site.hpp"
#include "jsub/backend/google/store.hpp"

namespace jsub::backend::google {
namespace {

bool is_honoured_on_vm(const slurm::Option& option, bool /*is_array*/) {
    static const Strings kept = {"job-name",    "output",        "error",           "chdir",         "time",
                                 "nodes",       "ntasks",        "ntasks-per-node", "cpus-per-task", "cpus-per-gpu",
                                 "gpus",        "gpus-per-node", "gpus-per-task",   "mem",           "mem-per-cpu",
                                 "mem-per-gpu", "array",         "requeue",         "no-requeue",    "exclusive"};
    if (option.name == "gres") return !slurm::parse_gpus(option.value.value_or("")).empty();
    return is_among(option.name, kept) || slurm::is_vm_option(option.name);
}

}  // namespace

plan::Capabilities capabilities() {
    return {.limitation = "rents a VM for each job",
            .honours = is_honoured_on_vm,
            .has_compute_nodes = false,
            .container_engines = {"docker", "podman"},
            .rents_machines = true,
            .has_own_queue = false,
            .complete = complete_plan};
}

Backend make_backend(const config::Profile& profile, const Events& events, const transport::Caller& /*caller*/) {
    const auto cloud = std::make_shared<Cloud>(profile, events);
    return {std::make_unique<BatchRunner>(cloud), std::make_unique<BucketStore>(cloud),
            std::make_unique<BucketFiles>(cloud), std::make_unique<BucketEnvironments>(cloud),
            std::make_unique<ProjectSite>(cloud), nullptr};
}

}  // namespace jsub::backend::google
