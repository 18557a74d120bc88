#pragma once

#include <chrono>

#include "jsub/slurm/options.hpp"
#include "jsub/slurm/resources.hpp"

namespace jsub::slurm {

/// What `time=0` asks for.
inline constexpr std::chrono::seconds endless = std::chrono::seconds::max();

/// The least that a job could start with. What is empty or zero is left to the site's defaults.
struct Demand {
    Strings partitions;
    std::string qos;
    std::string account;
    std::chrono::seconds time{};
    Resources in_all;
    Resources per_node;
    Strings features;
    /// Whether Slurm may give it more nodes, or more GPUs, than it names.
    bool may_spread = false;
    bool may_get_gpus = false;
    /// A reservation or another cluster has rules of its own.
    bool has_own_rules = false;
};

/// `variables` are the site's `SBATCH_*`, which count where the options are silent.
Demand demand_of(const Options& options, const std::map<std::string, std::string>& variables = {});

/// Of a job in the queue, from the settings that `scontrol show job` prints.
Demand demand_of_queued(std::map<std::string, std::string> settings);

/// "12 hours", or "unlimited time"
std::string describe_time(const Demand& demand);

/// "2 nodes, 4 GPUs, 12 hours"
std::string describe_demand(const Demand& demand);

}  // namespace jsub::slurm
