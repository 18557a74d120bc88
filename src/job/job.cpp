#include "jsub/job/job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "jsub/util/error.hpp"

namespace jsub::job {
namespace {

int rank_as_summary(const Task& task) {
    if (!task.ended) return task.state == State::running ? 0 : 1;
    if (task.state == State::completed) return 4;
    return task.state == State::cancelled || task.state == State::unknown ? 3 : 2;
}

}  // namespace

std::chrono::seconds Task::elapsed(std::int64_t now) const {
    return std::chrono::seconds(started == 0 ? 0 : std::max<std::int64_t>((ended ? finished : now) - started, 0));
}

std::string Job::workdir_of(const Task& task) const {
    return task.index && !workdir.empty() && !shares_workdir ? workdir + '/' + std::to_string(*task.index) : workdir;
}

std::optional<std::string> Job::value_of(const Task& task, const std::string& key) const {
    const auto place = static_cast<size_t>(std::ranges::find(keys, key) - keys.begin());
    return place < task.values.size() ? std::optional(task.values[place]) : std::nullopt;
}

std::string Job::call_folder_of(const Task& task) const {
    return shares_workdir && task.index ? "jsub-call/" + std::to_string(*task.index) : "jsub-call";
}

bool Job::ended() const {
    return std::ranges::all_of(tasks, &Task::ended);
}

std::int64_t Job::last_active() const {
    return std::max(submitted, std::ranges::max_element(tasks, {}, &Task::finished)->finished);
}

const Task& Job::summary() const {
    return *std::ranges::min_element(tasks, {}, rank_as_summary);
}

int Job::exit_status() const {
    const Task& task = summary();
    if (task.state == State::completed) return 0;
    const Exit exit = task.exit.value_or(Exit{});
    if (exit.code != 0) return exit.code;
    return exit.signal != 0 && exit.signal <= highest_signal ? 128 + exit.signal : 1;
}

void check_is_ours(const Job& job) {
    if (job.token.empty())
        throw Error(Fault::failed, fmt::format("job {} was not submitted with jsub", job.id),
                    "`jsub cat PATH` prints any file on the cluster, such as its log.");
}

Job job_of_record(const RunRecord& record, const std::string& token, const Strings& keys) {
    Job job;
    job.name = record.name;
    job.token = token;
    job.project = record.project;
    job.submitted = record.submitted;
    job.origin = {record.commit, record.dirty};
    job.keys = keys.empty() ? record.description.keys : keys;
    job.purpose = record.kind;
    job.time_limit = std::chrono::seconds(record.time_limit);
    job.is_packed = record.pack > 1;
    job.shares_workdir = record.shares_workdir;
    job.resumes = record.resumes;
    job.first_token = record.origin.empty() ? token : record.origin;
    job.frozen_at = record.frozen_at != 0 ? record.frozen_at : record.submitted;
    job.work_token = record.work_token.empty() ? token : record.work_token;
    job.description = record.description;
    if (!record.whole.empty()) {
        job.all_indexes = slurm::parse_task_ranges(record.whole).value_or(std::vector<slurm::TaskIndex>{});
        return job;
    }
    for (const auto& cell : record.indexes()) {
        if (cell) job.all_indexes.push_back(*cell);
    }
    return job;
}

void give_values(Job& job, std::vector<Strings> cells) {
    for (Task& task : job.tasks) {
        if (!task.index) task.values = job.description.values;
        if (task.index && *task.index < cells.size()) task.values = std::move(cells[*task.index]);
    }
}

}  // namespace jsub::job
