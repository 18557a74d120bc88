#include "jsub/ops/jobs/control.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jsub/ops/jobs/whole_sweep.hpp"
#include "jsub/plan/fitting.hpp"

namespace jsub::ops {
namespace {

void check_applies(job::Action action, const job::Job& job) {
    if (job.is_packed && job.id != job.base_id()) {
        throw Error(Fault::failed, fmt::format("cell {} shares its allocation with others", job.id),
                    fmt::format("Run `jsub {} {}` for the whole sweep.", job::verb_of(action), job.base_id()));
    }
    const bool is_hold = action == job::Action::hold || action == job::Action::release;
    if (is_hold && job.id != job.base_id() && job.summary().is_unqueued && !job.ended()) {
        throw Error(Fault::failed, fmt::format("cell {} is not in the queue yet", job.id),
                    fmt::format("Run `jsub {} {}` for the whole sweep.", job::verb_of(action), job.base_id()));
    }
    const auto was_never_queued = [&](const job::Task& task) {
        return task.is_unqueued && (task.ended || job.tasks.size() > 1);
    };
    if (action == job::Action::requeue && std::ranges::any_of(job.tasks, was_never_queued)) {
        throw Error(Fault::failed, fmt::format("job {} has cells that have not been in the queue", job.id),
                    fmt::format("Requeue other cells by their ids, or use `jsub rerun {}`.", job.id));
    }
    if (std::ranges::any_of(job.tasks, [&](const job::Task& task) { return job::applies_to(action, task); })) return;
    const std::string state = job.summary().state.name();
    if (is_hold) {
        throw Error(
            Fault::failed,
            fmt::format("job {} is {}, and only a waiting job can be {}", job.id, state,
                        action == job::Action::hold ? "held" : "released"),
            job.ended() ? "`jsub submit` queues a new one." : fmt::format("`jsub cancel {}` stops it.", job.id));
    }
    if (action == job::Action::requeue) {
        throw Error(Fault::failed, fmt::format("job {} is already waiting in the queue", job.id),
                    fmt::format("`jsub ps {}` shows why.", job.id));
    }
}

}  // namespace

void narrow_pipeline(job::Action action, std::vector<job::Job>& jobs) {
    if (action == job::Action::requeue) {
        throw Error(Fault::usage, "the jobs of a pipeline would not wait for each other again",
                    fmt::format("Requeue one of them, or run `jsub rerun {}`.", jobs.front().pipeline.id));
    }
    const auto is_beyond_it = [&](const job::Job& job) {
        return std::ranges::none_of(job.tasks, [&](const job::Task& task) { return job::applies_to(action, task); });
    };
    if (!std::ranges::all_of(jobs, is_beyond_it)) std::erase_if(jobs, is_beyond_it);
}

Strings control_jobs(backend::Cluster& cluster, job::Action action, std::vector<job::Job> jobs) {
    if (action != job::Action::cancel && !cluster.capabilities().has_own_queue) {
        throw plan::unable_to("be held, released or requeued", cluster.profile(), cluster.capabilities(),
                              "`jsub cancel` stops it, and `jsub rerun --continue` goes on from its files.");
    }
    for (const job::Job& job : jobs) {
        check_applies(action, job);
        if (action == job::Action::requeue && !job.reruns.empty())
            check_folders_are_free(cluster, job, job.tasks, true);
    }
    if (action == job::Action::cancel) std::erase_if(jobs, std::mem_fn(&job::Job::ended));
    cluster.runner().control(action, jobs);
    Strings ids;
    for (const job::Job& job : jobs) ids.push_back(job.id);
    return ids;
}

}  // namespace jsub::ops
