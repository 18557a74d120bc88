#include "jsub/ops/setup/init.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/backend/cluster.hpp"
#include "jsub/backend/limits.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"
#include "jsub/importers/profiles.hpp"
#include "jsub/ops/interactive/ssh_hosts.hpp"
#include "jsub/ops/setup/environments.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/url.hpp"

namespace jsub::ops {
namespace {

// A new profile may be that of a tcloud site.
Findings probe(config::Profile profile, const backend::Events& events, bool is_new = false, bool is_tclouds = false) {
    const backend::Probe found = backend::Cluster(profile, events).site().probe();
    profile.setup.insert(profile.setup.end(), found.setup.begin(), found.setup.end());
    profile.found = found.facts;
    if (is_new && !profile.is_on_google() &&
        importers::import_tcloud_folders(profile, is_tclouds, found.tcloud_settings)) {
        events.note("Using tcloud's folders on the cluster.");
        Findings again = probe(profile, events);
        if (!again.probe.conda.empty() || profile.conda.empty()) return again;
        events.note(printable(
            fmt::format("There is no conda at {}, where tcloud would have it.", std::exchange(profile.conda, ""))));
        return probe(profile, events);
    }

    const std::string& site = found.facts.site;
    const bool root_is_taken = !site.empty() && !found.owner_of_root.empty() && found.owner_of_root != site;
    if (root_is_taken && profile.root.empty()) profile.root = config::get_setting(profile, "root").front() + '-' + site;
    if (found.limits) backend::learn_limits(profile, *found.limits);
    return {profile, false, found};
}

// Takes `[ssh://][USER@]HOST[:PORT]` apart. The user's name may itself hold an `@`.
void apply_destination(config::Profile& profile, std::string_view destination) {
    const bool is_url = destination.starts_with("ssh://");
    if (is_url) destination = split(destination.substr(6), '/').front();
    if (const size_t at = destination.rfind('@'); at != std::string_view::npos) {
        config::set_setting(profile, "user", {std::string(destination.substr(0, at))});
        destination.remove_prefix(at + 1);
    }
    if (const auto parts = split(destination, ':'); parts.size() == 2) {
        config::set_setting(profile, "port", {std::string(parts[1])});
        destination = parts[0];
    }
    config::set_setting(profile, "host", {std::string(destination)});
    profile.local.clear();
}

void overlay(config::Profile& profile, const config::Profile& stronger) {
    for (const auto& [key, values] : config::given_settings(stronger)) config::set_setting(profile, key, values);
}

// tcloud's login is meant if there is nothing else to go by, or if its host is named.
std::optional<config::Profile> tcloud_login_for(const InitRequest& request, config::Config& config) {
    if (request.local || request.published || !request.project.empty()) return std::nullopt;
    if (request.host.empty()) {
        const bool means_another =
            request.name.empty() ? !config.clusters.empty() : config.find(request.name) != nullptr;
        return means_another ? std::nullopt : importers::load_tcloud_login();
    }
    try {
        config::Profile named;
        apply_destination(named, request.host);
        auto login = importers::load_tcloud_login();
        return login && login->host == named.host ? login : std::nullopt;
    } catch (const Error&) {
        // A fault in tcloud's file must not keep other clusters from being added.
        return std::nullopt;
    }
}

void apply_route(config::Profile& profile, const InitRequest& request) {
    if (!request.port.empty()) config::set_setting(profile, "port", {request.port});
    if (!request.jump.empty()) config::set_setting(profile, "jump", {request.jump});
    if (!request.ssh_config.empty()) config::set_setting(profile, "ssh_config", {fs::absolute(request.ssh_config)});
}

// What `given` would change in how `existing` is reached. A user name may be added to a profile that has none.
Strings route_changes(const config::Profile& existing, const config::Profile& given) {
    Strings changes;
    const auto compare = [&](const char* name, const std::string& before, const std::string& after) {
        if (before != after) changes.push_back(fmt::format("{} {}", name, before.empty() ? "not set" : before));
    };
    const auto tidy = [](const std::string& path) { return fs::path(path).lexically_normal().string(); };
    compare("host", existing.host, given.host);
    if (!given.user.empty() && !existing.user.empty()) compare("user", existing.user, given.user);
    if (!given.port.empty()) compare("port", existing.port, given.port);
    if (!given.jump.empty()) compare("jump host", existing.jump, given.jump);
    if (!given.ssh_config.empty()) compare("ssh config", tidy(existing.ssh_config), tidy(given.ssh_config));
    return changes;
}

config::Profile google_profile(const InitRequest& request, config::Config& config) {
    const std::string name = request.name.empty() ? request.project : request.name;
    const config::Profile* existing = config.find(name);
    if (name == config::built_in_name || (existing != nullptr && !existing->is_on_google()))
        throw Error(Fault::usage, fmt::format("there is already another cluster named '{}'", name),
                    "Give another name with --name.");
    config::Profile profile = existing != nullptr ? *existing : config::Profile{};
    profile.name = name;
    std::string bucket = request.bucket.substr(request.bucket.starts_with("gs://") ? 5 : 0);
    if (bucket.ends_with('/')) bucket.pop_back();
    config::set_setting(profile, "scheduler", {"google-batch"});
    config::set_setting(profile, "project", {request.project});
    config::set_setting(profile, "region", {request.region});
    config::set_setting(profile, "bucket", {bucket});
    return profile;
}

// `start` has what tcloud or a published profile says.
config::Profile profile_to_probe(InitRequest request, config::Config& config, const config::Profile& start) {
    if (!request.project.empty()) return google_profile(request, config);
    const bool was_named = !request.name.empty();
    if (!was_named) request.name = start.name;
    if (request.host.empty()) request.host = start.host;
    if (request.host == config::built_in_name && !was_named) request.name = std::exchange(request.host, "");
    if (request.name == config::built_in_name && (request.local || !request.host.empty())) {
        throw Error(Fault::usage, "`local` is the built-in cluster, this machine", "Give another name with --name.");
    }
    if (request.host.empty() && !request.local) {
        config::Profile profile = config.select(request.name);
        overlay(profile, start);
        return profile;
    }

    config::Profile given = start;
    overlay(given, config.first);
    if (!request.local) apply_destination(given, request.host);
    apply_route(given, request);
    auto same_host = std::ranges::find_if(
        config.clusters, [&](const config::Profile& known) { return route_changes(known, given).empty(); });
    if (same_host == config.clusters.end())
        same_host = std::ranges::find(config.clusters, given.host, &config::Profile::host);
    std::string name = request.name;
    if (name.empty()) name = same_host != config.clusters.end() ? same_host->name : request.local ? "here" : given.host;

    const config::Profile* existing = config.find(name);
    if (existing != nullptr && !was_named && !route_changes(*existing, given).empty()) {
        throw Error(Fault::usage,
                    fmt::format("there is already another cluster named '{}' ({})", name,
                                join(route_changes(*existing, given), ", ")),
                    fmt::format("Add `--name NEW` to keep both, or `--name {}` to replace it.", name));
    }
    config::Profile profile = existing != nullptr ? *existing : given;
    if (existing != nullptr && request.published) overlay(profile, start);
    profile.name = name;
    if (request.local) {
        profile.local = "true";
        profile.host.clear();
    } else {
        apply_destination(profile, request.host);
    }
    return profile;
}

}  // namespace

Findings init_cluster(const InitRequest& request, const backend::Events& events) {
    config::Config before = config::load_config();
    const std::optional<config::Profile> tcloud = tcloud_login_for(request, before);
    if (tcloud) events.note("Using tcloud's settings in ~/.tcloud.");
    config::Profile profile =
        profile_to_probe(request, before, tcloud.value_or(request.published.value_or(config::Profile{})));
    apply_route(profile, request);
    if (!request.scheduler.empty()) config::set_setting(profile, "scheduler", {request.scheduler});
    // Paths start from the cluster's home, which only the probe can tell.
    profile.found.home.clear();
    Findings findings = probe(profile, events, before.find(profile.name) == nullptr, tcloud.has_value());
    for (const auto& [name, source] : request.tools) {
        if (source.empty()) continue;
        backend::Cluster cluster(findings.profile, events);
        const std::string path = install_tool(cluster, name, source);
        if (name == "micromamba") findings.probe.conda = findings.profile.conda = path;
    }
    config::update_config([&](config::Config& config) {
        config::Profile* saved = config.find(profile.name);
        (saved != nullptr ? *saved : config.clusters.emplace_back()) = findings.profile;
        if (config.find(config.default_cluster) == nullptr && !config.clusters.empty())
            config.default_cluster = config.clusters.front().name;
        if (!profile.is_built_in()) config.first = {};
        findings.is_default = config.default_cluster == profile.name;
    });
    refresh_ssh_hosts();
    const config::Profile* replaced = before.find(profile.name);
    if (const Strings changes = replaced != nullptr ? route_changes(*replaced, profile) : Strings{}; !changes.empty()) {
        events.note(printable(fmt::format("Cluster {} is now reached another way. Before, it had: {}.", profile.name,
                                          join(changes, ", "))));
    }
    return findings;
}

config::Profile ready_profile(const std::string& name, const backend::Events& events) {
    config::Config config = config::load_config();
    config::Profile profile = config.select(name);
    backend::migrate_cache(config, profile);
    if (!profile.found.home.empty()) return profile;
    InitRequest request;
    request.name = profile.name;
    return init_cluster(request, events).profile;
}

}  // namespace jsub::ops
