#pragma once

#include "jsub/backend/host/site.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/slurm/limits.hpp"

namespace jsub::backend {

class DirectSite final : public HostSite {
public:
    using HostSite::HostSite;

    slurm::Limits limits() override;
    Inventory inventory() override;
    Forecast forecast(const plan::JobPlan& plan) override;
    WholeQueue everyones_jobs() override;

private:
    void add_findings(Probe& probe, const calls::Probe::Reply& reply) const override;
};

}  // namespace jsub::backend
