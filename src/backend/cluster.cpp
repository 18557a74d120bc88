#include "jsub/backend/cluster.hpp"

#include "jsub/backend/direct/runner.hpp"
#include "jsub/backend/direct/site.hpp"
#include "jsub/backend/google/backend.hpp"
#include "jsub/backend/host/environments.hpp"
#include "jsub/backend/host/files.hpp"
#include "jsub/backend/host/rsync.hpp"
#include "jsub/backend/host/sessions.hpp"
#include "jsub/backend/host/store.hpp"
#include "jsub/backend/slurm/runner.hpp"
#include "jsub/backend/slurm/site.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"
#include "jsub/plan/fitting.hpp"
#include "jsub/transport/shell_keeper.hpp"

namespace jsub::backend {
namespace {

struct BackendKind {
    plan::Capabilities (*capabilities)();
    Backend (*make)(const config::Profile&, const Events&, const transport::Caller&);
};

template <typename ItsRunner, typename ItsSite, BundleText text>
Backend make_on_host(const config::Profile& profile, const Events& events, const transport::Caller& caller) {
    const auto host = std::make_shared<Host>(profile, events, capabilities_of(profile), text, caller);
    return {std::make_unique<ItsRunner>(host), std::make_unique<HostStore>(host),
            std::make_unique<HostFiles>(host), std::make_unique<HostEnvironments>(host),
            std::make_unique<ItsSite>(host),   std::make_unique<HostSessions>(host)};
}

// The one place that maps a profile's `scheduler` to a backend.
const BackendKind& kind_of(const config::Profile& profile) {
    static const std::map<std::string, BackendKind> kinds = {
        {"slurm", {slurm_capabilities, make_on_host<SlurmRunner, SlurmSite, &calls::Bundle::slurm>}},
        {"none", {direct_capabilities, make_on_host<DirectRunner, DirectSite, &calls::Bundle::direct>}},
        {"google-batch", {google::capabilities, google::make_backend}},
    };
    return kinds.at(config::get_setting(profile, "scheduler").front());
}

// For calls that require no backend's script, and so are the same for all.
Host plain_host(const config::Profile& profile, const Events& events) {
    return {profile, events, {}, &calls::Bundle::direct, {}};
}

}  // namespace

Cluster::Cluster(config::Profile profile, Events events, const transport::Caller& caller)
    : profile_(std::move(profile)),
      events_(std::move(events)),
      capabilities_(capabilities_of(profile_)),
      backend_(kind_of(profile_).make(profile_, events_, caller)) {}

Sessions& Cluster::sessions() const {
    if (backend_.sessions) return *backend_.sessions;
    throw plan::unable_to("be entered", profile_, capabilities_, "`jsub logs -f` follows a job.");
}

plan::Capabilities capabilities_of(const config::Profile& profile) {
    return kind_of(profile).capabilities();
}

int serve_transport(const Strings& arguments, const std::array<int, 3>& streams) {
    const RsyncServer server = read_rsync_server(arguments);
    Host host = plain_host(config::load_config().select(server.cluster), {});
    return run_rsync_server(host, server, streams);
}

std::optional<int> keep_shell_if_asked(std::string_view verb) {
    return verb == transport::keeper_command ? std::optional(transport::run_keeper()) : std::nullopt;
}

}  // namespace jsub::backend
