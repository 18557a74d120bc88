#pragma once

#include <vector>

#include "jsub/slurm/resources.hpp"
#include "jsub/util/text.hpp"

namespace jsub::slurm {

struct Capacity {
    std::int64_t total = 0;
    std::int64_t used = 0;
    /// What a new job could get, which is nothing on a node that is down or draining.
    std::int64_t free = 0;

    Capacity& operator+=(const Capacity& other);
};

struct Node {
    std::string name;
    Strings partitions;
    std::string state;
    /// Why it takes no jobs, if an administrator has said.
    std::string reason;
    bool takes_jobs = true;
    Capacity cpus;
    /// In MiB.
    Capacity memory;
    /// By type, which is empty if the site names none.
    std::map<std::string, Capacity> gpus;
    Strings features;
};

/// The argument of `sinfo --Node --Format` that `parse_nodes` reads.
std::string node_format();

/// Each node once, though sinfo lists it for each of its partitions.
std::vector<Node> parse_nodes(std::string_view output);

}  // namespace jsub::slurm
