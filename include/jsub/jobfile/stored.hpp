#pragma once

#include "jsub/jobfile/spec.hpp"

namespace jsub::jobfile {

/// The spec as a run keeps it, in its file `source`.
std::string format_source(const JobSpec& spec);

std::optional<JobSpec> parse_source(std::string_view bytes);

}  // namespace jsub::jobfile
