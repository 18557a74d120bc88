#include "jsub/backend/cluster.hpp"

#include "jsub/backend/direct/runner.hpp"
#include "jsub/backend/direct/site.hpp"
#include "jsub/backend/host/builds.hpp"
#include "jsub/backend/host/environments.hpp"
#include "jsub/backend/host/files.hpp"
#include "jsub/backend/host/rsync.hpp"
#include "jsub/backend/host/store.hpp"
#include "jsub/backend/slurm/runner.hpp"
#include "jsub/backend/slurm/site.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"

namespace jsub::backend {
namespace {

struct BackendKind {
    plan::Capabilities (*capabilities)();
    BundleText bundle_text;
    Backend (*make)(const std::shared_ptr<Host>&);
};

template <typename ItsRunner, typename ItsSite>
Backend make_on_host(const std::shared_ptr<Host>& host) {
    return {std::make_unique<ItsRunner>(host), std::make_unique<HostStore>(host),
            std::make_unique<HostFiles>(host), std::make_unique<HostEnvironments>(host),
            std::make_unique<ItsSite>(host),   std::make_unique<Sessions>(host)};
}

// The one place that knows the backends, by the profile's `scheduler`.
const BackendKind& kind_of(const config::Profile& profile) {
    static const std::map<std::string, BackendKind> kinds = {
        {"slurm", {slurm_capabilities, &calls::Bundle::slurm, make_on_host<SlurmRunner, SlurmSite>}},
        {"none", {direct_capabilities, &calls::Bundle::direct, make_on_host<DirectRunner, DirectSite>}},
    };
    return kinds.at(config::get_setting(profile, "scheduler").front());
}

std::shared_ptr<Host> make_host(const config::Profile& profile, const Events& events, transport::Caller caller = {}) {
    return std::make_shared<Host>(profile, events, capabilities_of(profile), kind_of(profile).bundle_text,
                                  std::move(caller));
}

}  // namespace

Cluster::Cluster(config::Profile profile, Events events, transport::Caller caller)
    : profile_(std::move(profile)),
      events_(std::move(events)),
      capabilities_(capabilities_of(profile_)),
      backend_(kind_of(profile_).make(make_host(profile_, events_, std::move(caller)))) {}

plan::Capabilities capabilities_of(const config::Profile& profile) {
    return kind_of(profile).capabilities();
}

fs::path build_on_this_machine(const project::Project& project, bool rebuild, const Events& events) {
    config::Profile here;
    here.local = "true";
    here.root = config::data_folder();
    return install_environment(*make_host(here, events), project, rebuild);
}

int serve_transport(const Strings& arguments, const std::array<int, 3>& streams) {
    const RsyncServer server = read_rsync_server(arguments);
    return run_rsync_server(*make_host(config::load_config().select(server.cluster), {}), server, streams);
}

}  // namespace jsub::backend
