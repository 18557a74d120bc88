#include "jsub/backend/host/site.hpp"

namespace jsub::backend {

bool HostSite::is_connected() const {
    return host_->connection().is_open();
}

void HostSite::forbid_login() {
    host_->connection().forbid_login();
}

Probe HostSite::probe() {
    const config::Profile& profile = host_->profile();
    calls::Probe call{.conda = profile.conda_path(), .laptop_home = home_folder(), .runtime = profile.runtime_path()};
    const auto reply = host_->run_logged_in(call, {.needs_new_shell = true});

    Probe probe;
    probe.facts.home = reply.home;
    probe.facts.account = trim(reply.account);
    if (reply.foreign_home) probe.facts.foreign_home = home_folder();
    if (!profile.is_built_in()) probe.facts.site = reply.site;
    probe.facts.has_zstd = reply.zstd && !profile.is_built_in();
    probe.owner_of_root = reply.owner_of_root;
    probe.tcloud_settings = reply.tcloud;
    probe.conda = reply.conda;
    probe.container_runtime = reply.runtime;
    probe.missing = reply.missing;
    add_findings(probe, reply);

    if (profile.setup.empty() && probe.setup.empty() && !profile.is_local()) {
        call.brief = true;
        const calls::Probe::Reply plain(
            host_->send(host_->request(call, transport::Shell::plain, {.needs_new_shell = true})));
        probe.facts.plain_queries = plain.environment == reply.environment;
    }
    return probe;
}

}  // namespace jsub::backend
