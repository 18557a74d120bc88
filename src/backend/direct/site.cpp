#include "jsub/backend/direct/site.hpp"

#include "jsub/backend/limits.hpp"
#include "jsub/plan/launcher.hpp"

namespace jsub::backend {
namespace {

// "NVIDIA A100-SXM4" is of the type A100_SXM4.
std::string gpu_type_of(std::string name) {
    if (name.starts_with("NVIDIA ")) name.erase(0, name.find(' ') + 1);
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
    return name;
}

}  // namespace

void DirectSite::add_findings(Probe& /*probe*/, const calls::Probe::Reply& reply) const {
    if (reply.has_slurm && !host().profile().is_built_in())
        host().events().note(
            "This host has Slurm. If it is a login node, run no jobs on it: `jsub config set scheduler slurm`.");
}

slurm::Limits DirectSite::limits() {
    return learn_limits(host().profile(), "");
}

Inventory DirectSite::inventory() {
    const auto reply = host().run_logged_in(calls::DirectInventory{});
    slurm::Node node;
    node.name = reply.host;
    node.state = reply.load == 0 && reply.used_gpus.empty() ? "idle" : "mixed";
    // CPUs count as used by the load.
    const std::int64_t busy = std::min(reply.load, reply.cpus);
    node.cpus = {reply.cpus, busy, reply.cpus - busy};
    node.memory = {reply.total_kib / 1024, reply.total_kib / 1024 - reply.available_kib / 1024,
                   reply.available_kib / 1024};
    for (const std::string& name : reply.free_gpus) node.gpus[gpu_type_of(name)] += {1, 0, 1};
    for (const std::string& name : reply.used_gpus) node.gpus[gpu_type_of(name)] += {1, 1, 0};
    return {{node}, {}};
}

Forecast DirectSite::forecast(const plan::JobPlan& plan) {
    const auto reply = host().run_logged_in(calls::DirectEstimate{.gpus = plan::count_gpus(plan.options)});
    return {slurm::demand_of(plan.options), {}, reply.can_start_now ? reply.clock : 0, {}, reply.clock};
}

WholeQueue DirectSite::everyones_jobs() {
    throw Error(Fault::failed, "with no scheduler, only your own jobs are known",
                "`jsub nodes` shows which GPUs are in use.");
}

}  // namespace jsub::backend
