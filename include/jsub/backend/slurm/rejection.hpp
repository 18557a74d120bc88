#pragma once

#include <string_view>
#include <vector>

#include "jsub/slurm/options.hpp"
#include "jsub/slurm/reports.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// The lines that sbatch said, without their prefixes.
Strings sbatch_complaints(std::string_view said);

/// Turns what sbatch said when it queued nothing into an error with the next thing to type.
Error explain_rejection(std::string_view said, const slurm::Options& options,
                        const std::vector<slurm::Partition>& partitions);

}  // namespace jsub::backend
