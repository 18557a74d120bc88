#pragma once

#include "jsub/diagnosis/failure.hpp"
#include "jsub/diagnosis/waiting.hpp"
#include "jsub/job/usage.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

struct MetricQuery;

/// Which of the user's jobs to report on, and how closely.
struct StatusQuery {
    enum class Scope {
        /// At least the live ones, and those that ended within a day.
        recent,
        all,
        /// Those in `keys`.
        chosen,
        /// The latest from `project`.
        latest,
        /// The same, or else the latest from any.
        latest_or_any
    } scope = Scope::recent;
    /// The numbers of jobs, or the tokens of runs.
    Strings keys = {};
    fs::path project = {};
    /// What more to report of the first job. Each level includes those before it.
    enum class Detail { none, usage, causes } detail = Detail::none;
    /// Narrows the detail to one of its tasks.
    std::optional<slurm::TaskIndex> cell = {};
    /// If given, the same call reads the metrics of those jobs and of their reruns. It excludes a detail.
    const MetricQuery* metrics = nullptr;
};

/// Whatever may explain why a job waits, or has failed.
struct Causes {
    /// By the log's path.
    std::map<std::string, std::string> log_ends;
    /// What the job asked for.
    std::vector<slurm::Option> options;
    diagnosis::WaitFacts wait;
    /// What `report_surroundings` found, by name.
    std::map<std::string, std::string> facts;
    /// What the backend itself has to say, by the reasons that it gives tasks.
    std::map<std::string, diagnosis::Diagnosis> by_reason;
};

/// Some of the user's jobs at one moment.
struct Status {
    /// Oldest first. Beside those asked for, it may have any live job.
    std::vector<job::Job> jobs;
    /// With metrics: the other attempts of those jobs and of their cells.
    std::vector<job::Job> related = {};
    /// The cluster's clock.
    std::int64_t now = 0;
    /// Set if the scheduler did not answer. Jobs may then be missing or UNKNOWN.
    std::optional<Error> failure;
    /// The runs that were read, and a text that changes when one of them writes a record.
    Strings tokens;
    std::string stamp;
    /// Which latest run was asked for and has been removed, if any.
    enum class Removed { none, latest_of_project, latest_of_any } removed = Removed::none;
    std::vector<job::NodeUsage> usage;
    Causes causes;

    void throw_if_unanswered() const {
        if (failure) throw Error(*failure);
    }
};

}  // namespace jsub::backend
