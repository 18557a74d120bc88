#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/slurm/obstacles.hpp"
#include "jsub/util/error.hpp"

namespace jsub::backend {

/// The site's limits as the laptop last saw them.
slurm::Limits known_limits(const config::Profile& profile);
std::string known_limits_text(const config::Profile& profile);

/// Keeps the limits that a site has reported, and returns them parsed.
slurm::Limits learn_limits(const config::Profile& profile, std::string_view text);

/// Says that a job can never start, and what would let it.
Error never_starts(const slurm::Obstacle& obstacle);

}  // namespace jsub::backend
