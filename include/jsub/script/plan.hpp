#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jsub/config/profile.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/slurm/options.hpp"

namespace jsub::script {

/// What the command line adds to a job file.
struct Overrides {
    std::vector<slurm::Option> options;
    Strings arguments;
    /// Build the environment or image afresh.
    bool rebuild = false;
};

/// Where one of the job's streams goes.
struct LogPlan {
    /// An absolute pattern that no other job or array task resolves to the same file.
    std::string pattern;
    /// The user's name had to be made unique by a last `.ID`. The job links that name to its own file.
    bool has_alias = false;
};

/// A job with every choice made: the file, the profile and the command line together.
struct JobPlan {
    jobfile::JobSpec spec;
    std::string name;
    /// What sbatch is told.
    slurm::Options options;
    jobfile::Launcher launcher = jobfile::Launcher::srun;
    LogPlan output;
    std::optional<LogPlan> error;
    /// The `chdir` option, which moves the entrypoint and not the job.
    std::string start_folder;
    /// For an array, the folder that holds each task's own.
    std::string work_folder;
    Strings notes;
};

/// Throws a usage Error if the parts do not fit together. `default_name` is for a job that is given none.
JobPlan plan_job(jobfile::JobSpec spec, const Overrides& overrides, const config::Profile& profile,
                 const std::string& default_name, const std::string& token);

}  // namespace jsub::script
