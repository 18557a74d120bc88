#pragma once

#include "jsub/backend/host/host.hpp"
#include "jsub/backend/site.hpp"

namespace jsub::backend {

/// What is the same in every host's description.
class HostSite : public Site {
public:
    explicit HostSite(std::shared_ptr<Host> host) : host_(std::move(host)) {}

    [[nodiscard]] bool is_connected() const override;
    void forbid_login() override;
    Probe probe() override;

protected:
    [[nodiscard]] Host& host() const { return *host_; }

private:
    /// Reads the sections of the backend's own probe.sh.
    virtual void add_findings(Probe& probe, const calls::Probe::Reply& reply) const = 0;

    std::shared_ptr<Host> host_;
};

}  // namespace jsub::backend
