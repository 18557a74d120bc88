#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/site.hpp"

namespace jsub::backend::google {

/// A project of Google Cloud.
class ProjectSite final : public Site {
public:
    explicit ProjectSite(std::shared_ptr<Cloud> cloud) : cloud_(std::move(cloud)) {}

    [[nodiscard]] bool is_connected() const override { return false; }
    void forbid_login() override {}
    /// Throws if anything is missing, with the commands that supply it.
    Probe probe() override;
    slurm::Limits limits() override { return {}; }
    Inventory inventory() override;
    Forecast forecast(const plan::JobPlan& plan) override;
    WholeQueue everyones_jobs() override;

private:
    std::shared_ptr<Cloud> cloud_;
};

}  // namespace jsub::backend::google
