#include "jsub/cli/views/json.hpp"

#include "jsub/cli/terminal/table.hpp"

namespace jsub::cli {
namespace {

Json capacity_json(const slurm::Capacity& capacity) {
    return {{"free", capacity.free}, {"used", capacity.used}, {"total", capacity.total}};
}

Json node_json(const slurm::Node& node) {
    Json gpus = Json::object();
    for (const auto& [type, capacity] : node.gpus) gpus[type.empty() ? "gpu" : type] = capacity_json(capacity);
    return {{"name", node.name},
            {"state", node.state},
            {"takes_jobs", node.takes_jobs},
            {"reason", text_or_null(node.reason)},
            {"cpus", capacity_json(node.cpus)},
            {"memory_mib", capacity_json(node.memory)},
            {"gpus", gpus},
            {"partitions", node.partitions},
            {"features", node.features}};
}

Json qos_json(const slurm::Qos& qos, bool is_default) {
    return {{"name", qos.name},
            {"default", is_default},
            {"time_limit", seconds_or_null(qos.caps.time)},
            {"per_job", qos.caps.per_job},
            {"per_node", qos.caps.per_node},
            {"per_user", qos.caps.per_user},
            {"per_account", qos.caps.per_account},
            {"for_everyone", qos.caps.in_group},
            {"at_least", qos.caps.least},
            {"jobs_per_user", value_or_null(qos.jobs_per_user)}};
}

}  // namespace

Json inventory_json(const ops::Inventory& inventory) {
    Json all = {
        {"gpus", Json::array()}, {"partitions", Json::array()}, {"qos", Json::array()}, {"nodes", Json::array()}};
    for (const auto& [type, pool] : ops::pools_by_gpu_type(inventory.nodes)) {
        all["gpus"].push_back(
            {{"type", text_or_null(type)}, {"partitions", pool.partitions}, {"features", pool.features}});
        all["gpus"].back().update(capacity_json(pool.gpus));
    }
    for (const slurm::PartitionRules& partition : inventory.limits.partitions) {
        const ops::Pool pool = ops::pool_of_partition(inventory.nodes, partition.name);
        if (pool.nodes.total == 0) continue;
        all["partitions"].push_back({{"name", partition.name},
                                     {"default", partition.is_default},
                                     {"state", partition.state},
                                     {"time_limit", seconds_or_null(partition.time)},
                                     {"nodes", capacity_json(pool.nodes)},
                                     {"cpus", capacity_json(pool.cpus)},
                                     {"gpus", capacity_json(pool.gpus)},
                                     {"features", pool.features}});
    }
    for (const slurm::Qos* qos : inventory.limits.own_qos())
        all["qos"].push_back(qos_json(*qos, inventory.limits.is_default(*qos)));
    for (const slurm::Node& node : inventory.nodes) all["nodes"].push_back(node_json(node));
    return all;
}

}  // namespace jsub::cli
