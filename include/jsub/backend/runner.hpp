#pragma once

#include "jsub/backend/status.hpp"
#include "jsub/backend/submission.hpp"
#include "jsub/job/action.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// What a submit would order from a cloud.
struct Rental {
    /// "1 spot VM of the type n1-standard-4 with 1 t4 GPU, for at most 2 hours 15 minutes"
    std::string description;
    /// As JSON.
    std::string request;
};

/// Queues jobs, and reports on and acts on them. tests/contract checks these promises for each backend.
class Runner {
public:
    virtual ~Runner() = default;

    /// Says that a submit will follow, so that the caller's own work can hide the time that it takes to connect.
    virtual void warm_up() = 0;

    /// Nothing, unless the backend rents machines. It needs no connection.
    [[nodiscard]] virtual std::optional<Rental> preview(const plan::JobPlan& /*plan*/) const { return std::nullopt; }

    /// Stores a run and queues its job, in one call. If this throws anything but an interrupt, there is no job.
    virtual SubmitReply submit(const SubmitRequest& request) = 0;

    /// The job of a submit whose reply was lost. If there is none, none can start later.
    virtual std::optional<Queued> find_submitted(const std::string& token, const fs::path& project) = 0;

    /// Queues all of the staged runs, and returns their jobs. If this throws anything but an interrupt, there is none.
    /// It returns nothing if the reply was lost.
    virtual std::optional<std::vector<Queued>> launch_pipeline(const PipelineLaunch& launch) = 0;

    /// The jobs of these staged runs, if all were queued. Otherwise none has run or ever will, and the runs are
    /// removed.
    virtual std::vector<Queued> settle_pipeline(const Strings& tokens) = 0;

    /// A scheduler that does not answer is reported in the result, and never makes a job look ended.
    virtual Status status(const StatusQuery& query) = 0;

    /// Acts on those tasks of the jobs that the action applies to.
    virtual void control(job::Action action, const std::vector<job::Job>& jobs) = 0;
};

}  // namespace jsub::backend
