#include "jsub/ops/setup/site.hpp"

#include "jsub/backend/limits.hpp"
#include "jsub/backend/slurm/rejection.hpp"
#include "jsub/plan/direct.hpp"
#include "jsub/plan/render.hpp"
#include "jsub/slurm/obstacles.hpp"

namespace jsub::ops {
namespace {

struct Estimate {
    std::int64_t start = 0;
    /// What sbatch said instead, unless it only means that nodes are down now.
    std::string refusal;
};

// "sbatch: Job 13 to start at 1798891674 using 1 processors on nodes node1 in partition gpu"
Estimate read_estimate(const transport::Reply& reply, const std::string& section) {
    const std::string_view said = reply[section];
    constexpr std::string_view sign = " to start at ";
    for (const std::string_view line : records(said)) {
        if (!contains(line, sign)) continue;
        const Strings rest = words(line.substr(line.find(sign) + sign.size()));
        if (!rest.empty()) return {credible_start(rest.front(), parse_number(reply["clock"]).value_or(0)), ""};
    }
    // A trial counts only the nodes that are up.
    const bool may_lack_nodes =
        !reply["offline"].empty() && contains(said, "node configuration") && records(trim(said)).size() == 1;
    const bool must_wait =
        may_lack_nodes || contains(said, "not available (down, drained") || contains(said, "not in available state");
    return {0, must_wait ? "" : replace_all(trim(said), "allocation failure: ", "")};
}

void add_node(Pool& pool, const slurm::Node& node) {
    const bool is_used = node.cpus.used > 0;
    pool.nodes += {1, is_used ? 1 : 0, node.takes_jobs && !is_used ? 1 : 0};
    pool.cpus += node.cpus;
    for (const auto& [all, own] : {std::pair{&pool.partitions, &node.partitions}, {&pool.features, &node.features}}) {
        for (const std::string& name : *own) {
            if (!is_among(name, *all)) all->push_back(name);
        }
    }
}

}  // namespace

std::int64_t credible_start(std::string_view time, std::int64_t now) {
    constexpr std::int64_t horizon = std::int64_t{300} * 24 * 60 * 60;
    const std::int64_t start = parse_number(time).value_or(0);
    return start < now + horizon ? start : 0;
}

Pool pool_of_partition(const std::vector<slurm::Node>& nodes, const std::string& partition) {
    Pool pool;
    for (const slurm::Node& node : nodes) {
        if (!is_among(partition, node.partitions)) continue;
        add_node(pool, node);
        for (const auto& [type, gpus] : node.gpus) pool.gpus += gpus;
    }
    return pool;
}

std::map<std::string, Pool> pools_by_gpu_type(const std::vector<slurm::Node>& nodes) {
    std::map<std::string, Pool> pools;
    for (const slurm::Node& node : nodes) {
        for (const auto& [type, gpus] : node.gpus) {
            add_node(pools[type], node);
            pools[type].gpus += gpus;
        }
    }
    return pools;
}

Inventory take_inventory(backend::Cluster& cluster) {
    // A login shell, since the limits include the variables that it sets.
    const transport::Reply reply = cluster.call({{"scheduler/queue", "scheduler/limits", "scheduler/reports", "site"},
                                                 {{"node_format", slurm::node_format()}}});
    return {slurm::parse_nodes(reply["nodes"]), backend::learn_limits(cluster.profile(), reply)};
}

WholeQueue list_everyones_jobs(backend::Cluster& cluster) {
    const transport::Reply reply = cluster.query(
        {{"scheduler/queue", "scheduler/reports", "site"}, {{"queue_format", slurm::queue_entry_format()}}});
    WholeQueue queue{slurm::parse_queue_entries(reply["queue"]), parse_number(reply["clock"]).value_or(0)};
    std::stable_partition(queue.entries.begin(), queue.entries.end(),
                          [](const slurm::QueueEntry& entry) { return entry.state != "PENDING"; });
    return queue;
}

Forecast forecast_job(backend::Cluster& cluster, const plan::JobPlan& plan) {
    const transport::Reply reply =
        cluster.call({{"enclosing_job", "scheduler/queue", "scheduler/limits", "scheduler/reports", "check"},
                      {{"script", plan::render_script(plan, cluster.profile())},
                       {"unset", plan.options.overriding_variables()},
                       {"gpus", std::to_string(plan::count_gpus(plan.options))}}});
    const slurm::Limits limits = backend::learn_limits(cluster.profile(), reply);
    const Estimate own = read_estimate(reply, "estimate");
    Forecast forecast{
        slurm::demand_of(plan.options, limits.variables), {}, own.start, {}, parse_number(reply["clock"]).value_or(0)};
    const slurm::Demand& demand = forecast.demand;

    std::vector<slurm::Partition> named;
    for (const slurm::PartitionRules& partition : limits.partitions) {
        named.push_back({.name = partition.name, .time_limit = ""});
        if (demand.has_own_rules || !reply.has("estimate " + partition.name)) continue;
        const Estimate there = read_estimate(reply, "estimate " + partition.name);
        const auto obstacle = slurm::find_obstacle_in(partition, demand, limits);
        forecast.partitions.push_back(
            {partition.name,
             demand.partitions.empty() ? partition.is_default : is_among(partition.name, demand.partitions),
             obstacle ? 0 : there.start,
             obstacle ? obstacle->text : join(backend::sbatch_complaints(there.refusal), "; ")});
    }
    if (const auto obstacle = slurm::find_obstacle(demand, limits); obstacle && obstacle->is_certain) {
        forecast.refusal = backend::never_starts(*obstacle);
        forecast.start = 0;
    } else if (!own.refusal.empty()) {
        forecast.refusal = backend::explain_rejection(own.refusal, plan.options, named);
    }
    return forecast;
}

}  // namespace jsub::ops
