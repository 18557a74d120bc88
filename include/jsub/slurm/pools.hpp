#pragma once

#include "jsub/slurm/nodes.hpp"
#include "jsub/util/text.hpp"

namespace jsub::slurm {

/// Some nodes together. A node counts as free if nothing runs on it.
struct Pool {
    Capacity nodes;
    Capacity cpus;
    Capacity gpus;
    Strings partitions;
    Strings features;
};

Pool pool_of_partition(const std::vector<Node>& nodes, const std::string& partition);

/// The GPUs of each pool are only those of its type.
std::map<std::string, Pool> pools_by_gpu_type(const std::vector<Node>& nodes);

}  // namespace jsub::slurm
