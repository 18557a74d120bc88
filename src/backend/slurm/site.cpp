#include "jsub/backend/slurm/site.hpp"

#include "jsub/backend/limits.hpp"
#include "jsub/backend/slurm/rejection.hpp"
#include "jsub/backend/slurm/reports.hpp"
#include "jsub/plan/render.hpp"
#include "jsub/slurm/obstacles.hpp"

namespace jsub::backend {
namespace {

struct Estimate {
    std::int64_t start = 0;
    /// What sbatch said instead, unless it only means that nodes are down now.
    std::string refusal;
};

// "sbatch: Job 13 to start at 1798891674 using 1 processors on nodes node1 in partition gpu"
Estimate read_estimate(std::string_view said, const calls::SlurmEstimate::Reply& reply) {
    constexpr std::string_view sign = " to start at ";
    for (const std::string_view line : records(said)) {
        if (!contains(line, sign)) continue;
        const Strings rest = words(line.substr(line.find(sign) + sign.size()));
        if (!rest.empty()) return {slurm::credible_start(rest.front(), reply.clock), ""};
    }
    // A trial counts only the nodes that are up.
    const bool may_lack_nodes =
        !reply.offline.empty() && contains(said, "node configuration") && records(trim(said)).size() == 1;
    const bool must_wait =
        may_lack_nodes || contains(said, "not available (down, drained") || contains(said, "not in available state");
    return {0, must_wait ? "" : replace_all(trim(said), "allocation failure: ", "")};
}

}  // namespace

void SlurmSite::add_findings(Probe& probe, const calls::Probe::Reply& reply) const {
    if (reply.slurm_module) probe.setup.emplace_back("module load slurm");
    const Strings version = words(reply.version);
    probe.slurm_version = version.empty() ? "" : version.back();
    probe.partitions = slurm::parse_partitions(reply.partitions);
    probe.limits = reply.limits;
    probe.lacks_scheduler = is_among("sbatch", reply.missing);
}

// The limits include variables that the login sets.
slurm::Limits SlurmSite::limits() {
    return learn_limits(host().profile(), host().run_logged_in(calls::SlurmInventory{}).limits);
}

Inventory SlurmSite::inventory() {
    const auto reply = host().run_logged_in(calls::SlurmInventory{.node_format = slurm::node_format()});
    return {slurm::parse_nodes(reply.nodes), learn_limits(host().profile(), reply.limits)};
}

Forecast SlurmSite::forecast(const plan::JobPlan& plan) {
    const auto reply = host().run_logged_in(calls::SlurmEstimate{.script = plan::render_script(plan, host().profile()),
                                                                 .unset = plan.options.overriding_variables()});
    const slurm::Limits limits = learn_limits(host().profile(), reply.limits);
    const Estimate own = read_estimate(reply.estimate, reply);
    Forecast forecast{slurm::demand_of(plan.options, limits.variables), {}, own.start, {}, reply.clock};
    const slurm::Demand& demand = forecast.demand;

    std::vector<slurm::Partition> named;
    for (const slurm::PartitionRules& partition : limits.partitions) {
        named.push_back({.name = partition.name, .time_limit = ""});
        if (demand.has_own_rules || !reply.estimate_in.contains(partition.name)) continue;
        const Estimate there = read_estimate(reply.estimate_in.at(partition.name), reply);
        const auto obstacle = slurm::find_obstacle_in(partition, demand, limits);
        forecast.partitions.push_back(
            {partition.name,
             demand.partitions.empty() ? partition.is_default : is_among(partition.name, demand.partitions),
             obstacle ? 0 : there.start, obstacle ? obstacle->text : join(sbatch_complaints(there.refusal), "; ")});
    }
    if (const auto obstacle = slurm::find_obstacle(demand, limits); obstacle && obstacle->is_certain) {
        forecast.refusal = never_starts(*obstacle);
        forecast.start = 0;
    } else if (!own.refusal.empty()) {
        forecast.refusal = explain_rejection(own.refusal, plan.options, named);
    }
    return forecast;
}

WholeQueue SlurmSite::everyones_jobs() {
    const auto reply = host().query(calls::SlurmWholeQueue{.queue_format = queue_entry_format()});
    WholeQueue queue{parse_queue_entries(reply.queue), reply.clock};
    std::stable_partition(queue.entries.begin(), queue.entries.end(),
                          [](const job::QueueEntry& entry) { return entry.state != job::State::pending; });
    return queue;
}

}  // namespace jsub::backend
