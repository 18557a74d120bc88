#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/slurm/limits.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/util/files.hpp"

namespace jsub::ops {

/// Keeps a submit from queueing a job that could never start.
/// The job is judged by the known limits, and the submit's own call confirms that those still hold.
class LimitCheck {
public:
    /// Throws if the job can never start, which takes one call to be sure of.
    LimitCheck(backend::Cluster& cluster, slurm::Options options);

    /// The hash that the call is to confirm. Empty if this very request was confirmed a short while ago.
    [[nodiscard]] const std::string& to_confirm() const { return hash_; }
    /// Throws if the reply has other limits, by which the job can never start.
    void learn_from(const backend::SubmitReply& reply);

private:
    void judge(const slurm::Limits& limits) const;

    backend::Cluster& cluster_;
    slurm::Options options_;
    fs::path confirmation_;
    std::string hash_;
};

}  // namespace jsub::ops
