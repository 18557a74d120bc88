#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/slurm/obstacles.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// The site's limits as the laptop last saw them.
slurm::Limits known_limits(const config::Profile& profile);

/// Keeps the limits that a reply has, if any, and returns those that are then known.
slurm::Limits learn_limits(const config::Profile& profile, const transport::Reply& reply);

/// Says that a job can never start, and what would let it.
Error never_starts(const slurm::Obstacle& obstacle);

/// Keeps a submit from queueing a job that could never start.
/// The job is judged by the known limits, and the submit's own call confirms that those still hold.
class LimitCheck {
public:
    /// Throws if the job can never start, which takes one call to be sure of.
    LimitCheck(Cluster& cluster, slurm::Options options);

    /// The hash that the call is to confirm. Empty if this very request was confirmed a short while ago.
    [[nodiscard]] const std::string& to_confirm() const { return hash_; }
    /// Throws if the reply has other limits, by which the job can never start.
    void hear(const transport::Reply& reply);

private:
    void judge(const slurm::Limits& limits) const;

    Cluster& cluster_;
    slurm::Options options_;
    fs::path mark_;
    std::string hash_;
};

}  // namespace jsub::backend
