#pragma once

#include "jsub/slurm/demand.hpp"
#include "jsub/slurm/limits.hpp"

namespace jsub::slurm {

/// A limit that no amount of waiting gets past.
struct Obstacle {
    /// "it asks for 9 days, and partition cpu allows 2 days"
    std::string text;
    /// Sets of `KEY=VALUE`, each of which would let the job start. The best comes first.
    std::vector<Strings> remedies = {};
    /// False if the site's plugins may yet move the job out of its way.
    bool is_certain = true;
};

/// What keeps the job out of one partition, without remedies.
std::optional<Obstacle> find_obstacle_in(const PartitionRules& partition, const Demand& demand, const Limits& limits);

/// What keeps the job out of all that it asks for. Nothing, where the limits leave any doubt.
std::optional<Obstacle> find_obstacle(const Demand& demand, const Limits& limits);

/// "-s partition=gpu -s qos=long"
std::string as_flags(const Strings& settings);

}  // namespace jsub::slurm
