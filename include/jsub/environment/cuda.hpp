#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/util/text.hpp"

namespace jsub::environment {

/// Until a job has seen the driver. Builds for CUDA 12 run on any driver of that series.
inline const std::string assumed_cuda = "12.0";

/// What a cluster knows about CUDA, for a job that asks for a GPU.
struct CudaFacts {
    /// That of the nodes' driver. It is empty if no job has seen that yet, and absent if the job has no use for it.
    std::optional<std::string> version;
    /// The packages in the job's environment that were built for CPUs only.
    Strings cpu_builds;
};

/// The version that the job file or the profile gives, if any.
std::string given_cuda(const jobfile::JobSpec& spec, const config::Profile& profile);

/// What the user should know.
Strings notes_on_cuda(const jobfile::JobSpec& spec, const CudaFacts& facts);

}  // namespace jsub::environment
