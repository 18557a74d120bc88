#pragma once

#include "jsub/backend/snapshot_upload.hpp"
#include "jsub/job/record.hpp"
#include "jsub/project/project.hpp"

namespace jsub::ops {

/// Those in force, as a description has them.
Strings describe_options(const std::vector<slurm::Option>& options);

/// What lists show of the job. `upload` is null for a frozen project.
job::Description describe_job(const project::Project& project, const jobfile::JobSpec& spec,
                              const backend::SnapshotUpload* upload);

}  // namespace jsub::ops
