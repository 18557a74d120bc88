#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jsub/job/record.hpp"
#include "jsub/job/report.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/snapshot/origin.hpp"
#include "jsub/util/text.hpp"

namespace jsub::job {

/// The state of a plain job, or of one task of an array.
struct Task {
    std::optional<slurm::TaskIndex> index;
    /// Slurm's own id for it, which differs from jsub's in a sweep that is packed or split.
    std::string slurm_id;
    /// For the job's `keys`.
    Strings values;
    State state;
    std::string reason;
    /// Whether it is over for good. An UNKNOWN task has ended only if Slurm has answered and does not list it.
    bool ended = false;
    /// The job has written how it ended, and Slurm is about to agree.
    bool ending = false;
    /// A cell of a large sweep that has not been in the queue so far. `slurm_id` is then that of the feeder, if any.
    bool is_unqueued = false;
    /// `jsub clean` has removed its work folder.
    bool is_dropped = false;
    std::optional<Exit> exit;
    int restarts = 0;
    std::int64_t started = 0;
    std::int64_t finished = 0;
    std::string partition;
    std::string nodes;
    std::string log;
    std::string error_log;

    /// Of its last attempt.
    [[nodiscard]] std::chrono::seconds elapsed(std::int64_t now) const;
};

/// A job's place among several that were submitted together. All is empty for any other job.
struct PipelinePlace {
    /// `p812`, after its first job.
    std::string id;
    std::string name = {};
    /// The job's key under `jobs`.
    std::string key = {};
    /// The runs of all its jobs in order, after any earlier ones that stand in for some.
    Strings tokens = {};
};

struct Job {
    /// `812`, or `812_3` if the user asked for just that task.
    std::string id;
    std::string name;
    /// What sbatch named after the id, if anything. Slurm's commands need it as `-M`.
    std::string slurm_cluster;
    /// The run's token, work folder and project are empty for a job that jsub did not submit.
    std::string token;
    std::string workdir;
    std::string project;
    std::int64_t submitted = 0;
    snapshot::Origin origin;
    /// Of a sweep. They are known only for a job that was asked for by its id.
    Strings keys;
    Purpose purpose = Purpose::batch;
    /// As it was asked for, or zero.
    std::chrono::seconds time_limit{};
    bool is_packed = false;
    bool shares_workdir = false;
    /// It was queued as several arrays, and more may follow.
    bool has_parts = false;
    bool resumes = false;
    /// The first run of this sweep or array, the indexes that it had, and the runs that have repeated some of them.
    std::string first_token = {};
    std::vector<slurm::TaskIndex> all_indexes = {};
    Strings reruns = {};
    /// When its files were read from the project's folder.
    std::int64_t frozen_at = 0;
    PipelinePlace pipeline = {};
    /// The run that has its work folder: its own, unless it continues another job.
    std::string work_token = {};
    Description description = {};
    /// Never empty.
    std::vector<Task> tasks;

    [[nodiscard]] std::string base_id() const { return id.substr(0, id.find('_')); }
    [[nodiscard]] std::string id_of(const Task& task) const { return slurm::task_id(base_id(), task.index); }
    [[nodiscard]] std::string workdir_of(const Task& task) const;
    /// None if the job does not sweep that key.
    [[nodiscard]] std::optional<std::string> value_of(const Task& task, const std::string& key) const;
    /// Where a function call leaves its outcome, from the task's work folder.
    [[nodiscard]] std::string call_folder_of(const Task& task) const;
    [[nodiscard]] bool continues() const { return !work_token.empty() && work_token != token; }
    [[nodiscard]] bool ended() const;
    /// When it was submitted, or a task last ended.
    [[nodiscard]] std::int64_t last_active() const;

    /// The task that speaks for the job: a live one if any is, else one that did not complete.
    [[nodiscard]] const Task& summary() const;

    /// The program's own exit status, but never 0 unless the job COMPLETED.
    [[nodiscard]] int exit_status() const;
};

/// Throws if jsub did not submit the job.
void check_is_ours(const Job& job);

/// All that a run's record says of its job, which has no id, work folder or tasks yet. `keys` are those of its sweep.
Job job_of_record(const RunRecord& record, const std::string& token, const Strings& keys);

/// Gives each task its values, from its sweep's cells or from its function's arguments.
void give_values(Job& job, std::vector<Strings> cells);

}  // namespace jsub::job
