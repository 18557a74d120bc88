#pragma once

#include "jsub/slurm/options.hpp"

namespace jsub::backend::google {

/// The VM that a job's options ask for.
struct Machine {
    std::string type;
    /// They are 0 for a type that jsub does not know.
    std::int64_t cpus = 0;
    std::int64_t memory_mib = 0;
    std::int64_t gpus = 0;
    /// As in `gres`.
    std::string gpu_type = {};
    /// Google's name for the GPUs, unless the type includes them.
    std::string accelerator = {};
    bool is_spot = false;
    std::int64_t disk_gib = 0;
    std::string image = {};
};

/// The smallest type that fits, unless the options name one. Throws a usage Error if none does.
Machine choose_machine(const slurm::Options& options);

/// "2 spot VMs of the type n1-standard-4 with 1 t4 GPU"
std::string describe_machines(const Machine& machine, size_t count);

}  // namespace jsub::backend::google
