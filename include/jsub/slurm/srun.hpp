#pragma once

#include "jsub/slurm/options.hpp"
#include "jsub/util/text.hpp"

namespace jsub::slurm {

// srun takes most of sbatch's options.

/// Those with which a job's environment is built on one of the nodes that it may run on.
Strings srun_options_for_build(const Options& options, bool needs_gpu);

/// Those with which a job's script runs as the one task of an allocation.
Strings srun_options_for_script(const Options& options);

}  // namespace jsub::slurm
