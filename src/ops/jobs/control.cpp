#include "jsub/ops/jobs/control.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>

namespace jsub::ops {
namespace {

bool fits(Action action, const job::Task& task) {
    if (action == Action::requeue) return task.state != "PENDING";
    return !task.ended && (action != Action::hold || task.state != "RUNNING");
}

// The job as Slurm must be told it. scontrol fails if an id covers a task that the action does not fit.
Strings slurm_ids(Action action, const job::Job& job) {
    // The parts of a heterogeneous job go together.
    if (contains(job.id, "+")) return {job.id.substr(0, job.id.find('+'))};
    std::map<std::string, std::set<slurm::TaskIndex>> chosen;
    std::set<std::string> partly;
    for (const job::Task& task : job.tasks) {
        const slurm::JobId id = slurm::parse_job_id(task.slurm_id).value_or(slurm::JobId{job.id});
        if (fits(action, task)) chosen[id.job].insert(id.tasks.begin(), id.tasks.end());
        if (job.id != job.base_id() || (!fits(action, task) && action != Action::cancel)) partly.insert(id.job);
    }
    Strings ids;
    for (const auto& [number, indexes] : chosen) {
        const std::string list = fmt::to_string(fmt::join(indexes, ","));
        ids.push_back(!partly.contains(number) || indexes.empty()
                          ? number
                          : number + '_' + (indexes.size() == 1 ? list : '[' + list + ']'));
    }
    return ids;
}

void check_fits(Action action, const job::Job& job) {
    if (job.is_packed && job.id != job.base_id()) {
        throw Error(Fault::failed, fmt::format("cell {} shares its allocation with others", job.id),
                    fmt::format("Run `jsub {} {}` for the whole sweep.", verb_of(action), job.base_id()));
    }
    if (std::ranges::any_of(job.tasks, [&](const job::Task& task) { return fits(action, task); })) return;
    const std::string state = job.summary().state;
    if (action == Action::hold || action == Action::release) {
        throw Error(
            Fault::failed,
            fmt::format("job {} is {}, and only a waiting job can be {}", job.id, state,
                        action == Action::hold ? "held" : "released"),
            job.ended() ? "`jsub submit` queues a new one." : fmt::format("`jsub cancel {}` stops it.", job.id));
    }
    if (action == Action::requeue) {
        throw Error(Fault::failed, fmt::format("job {} is already waiting in the queue", job.id),
                    fmt::format("`jsub ps {}` shows why.", job.id));
    }
}

}  // namespace

std::string verb_of(Action action) {
    static const std::map<Action, std::string> verbs = {
        {Action::cancel, "cancel"}, {Action::hold, "hold"}, {Action::release, "release"}, {Action::requeue, "requeue"}};
    return verbs.at(action);
}

Strings live_slurm_ids(const job::Job& job) {
    return job.ended() ? Strings{} : slurm_ids(Action::cancel, job);
}

Strings control_jobs(backend::Cluster& cluster, Action action, const std::vector<job::Job>& jobs) {
    struct Batch {
        Strings ids;
        Strings marks;
    };
    std::map<std::string, Batch> batches;
    Strings acted_on;
    for (const job::Job& job : jobs) {
        check_fits(action, job);
        if (action == Action::cancel && job.ended()) continue;
        Batch& batch = batches[job.slurm_cluster];
        for (const std::string& id : slurm_ids(action, job)) {
            if (!is_among(id, batch.ids)) batch.ids.push_back(id);
        }
        acted_on.push_back(job.id);
        if (action == Action::hold || action == Action::release || job.token.empty()) continue;

        // A job that is not running cannot record what is done to it.
        const std::string mark = fmt::format("runs/{}/state/{}", job.token, verb_of(action));
        const bool is_one_task = job.id != job.base_id();
        if (!is_one_task)
            batch.marks.insert(batch.marks.end(),
                               {mark, job.tasks.front().index ? "0" : std::to_string(job.summary().restarts)});
        for (const job::Task& task : job.tasks) {
            if (!task.index || !fits(action, task) || (!is_one_task && task.restarts == 0)) continue;
            batch.marks.insert(batch.marks.end(),
                               {fmt::format("{}.{}", mark, *task.index), std::to_string(task.restarts)});
        }
    }
    for (const auto& [slurm_cluster, batch] : batches) {
        cluster.call_plainly(
            {{"scheduler/queue", "control"},
             {{"action", verb_of(action)}, {"cluster", slurm_cluster}, {"ids", batch.ids}, {"marks", batch.marks}}});
    }
    return acted_on;
}

}  // namespace jsub::ops
