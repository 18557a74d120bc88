#pragma once

#include "jsub/backend/environments.hpp"
#include "jsub/backend/google/cloud.hpp"

namespace jsub::backend::google {

/// Environments and images that a VM of their own builds, and that the bucket keeps as archives.
class BucketEnvironments final : public Environments {
public:
    explicit BucketEnvironments(std::shared_ptr<Cloud> cloud) : cloud_(std::move(cloud)) {}

    void build(const BuildRequest& request) override;
    std::vector<EnvironmentEntry> list() override;
    std::vector<Package> list_packages(const std::string& name) override;
    std::optional<std::string> remove(const std::string& name) override;
    std::string add_tool(const std::string& name, const std::string& program) override;

private:
    std::shared_ptr<Cloud> cloud_;
};

/// The newest build of that key.
std::optional<Object> find_build(Cloud& cloud, const std::string& key);

/// The same for the key that a name stands for, or for a name that is itself a key.
std::optional<Object> find_named_build(Cloud& cloud, const std::string& name);

Error no_environment_named(Cloud& cloud, const std::string& name);

}  // namespace jsub::backend::google
