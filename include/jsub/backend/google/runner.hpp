#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/runner.hpp"

namespace jsub::backend::google {

/// Runs each job as one of Google Cloud Batch, with a VM for each task.
class BatchRunner final : public Runner {
public:
    explicit BatchRunner(std::shared_ptr<Cloud> cloud) : cloud_(std::move(cloud)) {}

    void warm_up() override {}
    [[nodiscard]] std::optional<Rental> preview(const plan::JobPlan& plan) const override;
    SubmitReply submit(const SubmitRequest& request) override;
    std::optional<Queued> find_submitted(const std::string& token, const fs::path& project) override;
    std::optional<std::vector<Queued>> launch_pipeline(const PipelineLaunch& launch) override;
    std::vector<Queued> settle_pipeline(const Strings& /*tokens*/) override { return {}; }
    Status status(const StatusQuery& query) override;
    void control(job::Action action, const std::vector<job::Job>& jobs) override;

private:
    std::shared_ptr<Cloud> cloud_;
};

}  // namespace jsub::backend::google
