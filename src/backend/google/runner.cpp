#include "jsub/backend/google/runner.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/order.hpp"
#include "jsub/backend/google/runs.hpp"
#include "jsub/backend/google/status.hpp"
#include "jsub/backend/google/submit.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

// A single cell is not waited for.
bool has_stopped(const Run& run) {
    return !run.job || run.job->ended() || !run.state.contains("cancel");
}

}  // namespace

std::optional<Rental> BatchRunner::preview(const plan::JobPlan& plan) const {
    Order order = order_for(plan);
    order.run = cloud_->profile.run_folder("RUN");
    order.id = "ID";
    return Rental{describe_order(order), dump(batch_job_for(order, cloud_->profile))};
}

SubmitReply BatchRunner::submit(const SubmitRequest& request) {
    return submit_run(*cloud_, request);
}

std::optional<Queued> BatchRunner::find_submitted(const std::string& token, const fs::path& /*project*/) {
    const std::vector<RunId> ids = list_ids(*cloud_);
    const auto found = std::ranges::find(ids, token, &RunId::token);
    // A job is asked for only once its run has an id.
    return found != ids.end() && settle_run(*cloud_, token) ? std::optional(Queued{found->id}) : std::nullopt;
}

std::optional<std::vector<Queued>> BatchRunner::launch_pipeline(const PipelineLaunch& /*launch*/) {
    throw Error(Fault::internal, "a pipeline was planned for a backend that has no queue of its own");
}

Status BatchRunner::status(const StatusQuery& query) {
    return read_status(*cloud_, query);
}

void BatchRunner::control(job::Action /*always cancel*/, const std::vector<job::Job>& jobs) {
    in_parallel(jobs.size(), [&](size_t i) {
        const job::Job& job = jobs[i];
        const std::string name =
            job.id == job.base_id() ? "cancel" : fmt::format("cancel.{}", job.tasks.front().index.value());
        cloud_->bucket.claim(cloud_->state_path(job.token, name), std::to_string(unix_time()));
    });
    std::vector<RunId> ids = list_ids(*cloud_);
    std::erase_if(ids, [&](const RunId& id) { return std::ranges::count(jobs, id.token, &job::Job::token) == 0; });
    std::chrono::milliseconds pause(300);
    // Reading a run is what tells Batch, once the VMs have stored their files or have not answered.
    for (const auto end = Clock::now() + time_to_store; Clock::now() < end;
         pause_for(pause = std::min(pause * 5 / 4, std::chrono::milliseconds(5000)))) {
        const std::vector<Run> runs = read_runs(*cloud_, ids, false);
        if (std::ranges::all_of(runs, has_stopped)) return;
        cloud_->events.activity("Waiting for the VM to store its files");
    }
    cloud_->events.note(
        "A VM is still storing its files, and then ends by itself. Run `jsub ps` later, so that Batch starts no VM for "
        "the other cells.");
}

}  // namespace jsub::backend::google
