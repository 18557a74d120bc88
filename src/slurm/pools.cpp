#include "jsub/slurm/pools.hpp"

namespace jsub::slurm {
namespace {

void add_node(Pool& pool, const Node& node) {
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

Pool pool_of_partition(const std::vector<Node>& nodes, const std::string& partition) {
    Pool pool;
    for (const Node& node : nodes) {
        if (!is_among(partition, node.partitions)) continue;
        add_node(pool, node);
        for (const auto& [type, gpus] : node.gpus) pool.gpus += gpus;
    }
    return pool;
}

std::map<std::string, Pool> pools_by_gpu_type(const std::vector<Node>& nodes) {
    std::map<std::string, Pool> pools;
    for (const Node& node : nodes) {
        for (const auto& [type, gpus] : node.gpus) {
            add_node(pools[type], node);
            pools[type].gpus += gpus;
        }
    }
    return pools;
}

}  // namespace jsub::slurm
