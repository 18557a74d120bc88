#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/runner.hpp"
#include "jsub/job/action.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// What is the same for every backend that runs jobs from a host's root folder.
class HostRunner : public Runner {
public:
    explicit HostRunner(std::shared_ptr<Host> host) : host_(std::move(host)) {}

    void warm_up() override;
    SubmitReply submit(const SubmitRequest& request) override;
    std::optional<Queued> find_submitted(const std::string& token, const fs::path& project) override;
    std::optional<std::vector<Queued>> launch_pipeline(const PipelineLaunch& launch) override;
    std::vector<Queued> settle_pipeline(const Strings& tokens) override;
    Status status(const StatusQuery& query) override;
    void control(job::Action action, const std::vector<job::Job>& jobs) override;

protected:
    [[nodiscard]] Host& host() const { return *host_; }

private:
    /// Adds the inputs of the backend's own launch.sh.
    virtual void add_launch_inputs(calls::Submit& call, const plan::JobPlan& plan) const = 0;

    /// Why the launch has left no job.
    [[nodiscard]] virtual Error explain_launch_failure(const calls::Submit::Reply& reply,
                                                       const plan::JobPlan& plan) const = 0;

    /// Adds the inputs of the backend's own status.sh.
    virtual void add_status_inputs(calls::Status& call) const = 0;
    /// Reads the reply, with that script's sections.
    [[nodiscard]] virtual Status read_status_reply(const calls::Status::Reply& reply,
                                                   const StatusQuery& query) const = 0;

    Status ask_with_metrics(const calls::Status& status_call, const StatusQuery& query);
    [[nodiscard]] SubmitOutcome read_outcome(const calls::Submit::Reply& reply, const plan::JobPlan& plan) const;

    /// This login node has turned out to lack zstd.
    bool avoids_zstd_ = false;
    bool was_damaged_ = false;
    std::shared_ptr<Host> host_;
};

}  // namespace jsub::backend
