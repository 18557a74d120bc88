#pragma once

#include <memory>

#include "jsub/backend/environments.hpp"
#include "jsub/backend/host/host.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// Environments and images that are built on a host, under its root folder.
class HostEnvironments : public Environments {
public:
    explicit HostEnvironments(std::shared_ptr<Host> host) : host_(std::move(host)) {}

    void build(const BuildRequest& request) override;
    std::vector<EnvironmentEntry> list() override;
    std::vector<Package> list_packages(const std::string& name) override;
    std::optional<std::string> remove(const std::string& name) override;
    std::string add_tool(const std::string& name, const std::string& program) override;

private:
    std::shared_ptr<Host> host_;
};

/// Says that there is no environment of that name, but only these.
Error missing_environment(const std::string& name, Strings existing);

/// The name, or the path on the cluster, by which conda's own environments are looked up.
std::string environment_name(const config::Profile& profile, const std::string& name);

/// From the stems of the packages' records in conda-meta, and of their dist-info folders.
std::vector<Package> parse_packages(const Strings& of_conda, const Strings& of_pip);

}  // namespace jsub::backend
