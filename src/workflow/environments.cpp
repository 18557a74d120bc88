#include "jsub/workflow/environments.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::workflow {
namespace {

Strings packages_for(const jobfile::Environment& environment) {
    Strings packages = environment.dependencies;
    if (!environment.pip.empty()) packages.emplace_back("pip");
    std::ranges::sort(packages);
    packages.erase(std::unique(packages.begin(), packages.end()), packages.end());
    return packages;
}

// Equal contents share one build, whatever their names. An empty environment has nothing but its name.
std::string environment_hash(const jobfile::Environment& environment) {
    if (!environment.needs_build())
        return environment.create_if_missing && environment.is_wanted() ? short_hash(environment.name) : "";
    return short_hash(join(
        {join(channels_for(environment), "\n"), join(packages_for(environment), "\n"), join(environment.pip, "\n")},
        "\n\n"));
}

}  // namespace

std::string conda_path(const config::Profile& profile) {
    return profile.conda.empty() ? "" : profile.resolve(profile.conda, profile.resolve("~", ""));
}

Strings channels_for(const jobfile::Environment& environment) {
    Strings channels = environment.channels;
    const bool is_closed = std::erase(channels, "nodefaults") > 0;
    // A channel such as `pytorch` has no Python of its own. conda would fill that gap from `defaults`.
    const bool stands_alone = std::ranges::any_of(channels, [](const std::string& channel) {
        return channel == "conda-forge" || channel == "defaults" || contains(channel, "://") ||
               channel.starts_with('/');
    });
    if (channels.empty() || (!is_closed && !stands_alone)) channels.emplace_back("conda-forge");
    return channels;
}

void add_environment_inputs(remote::Request& request, const jobfile::Environment& environment,
                            const config::Profile& profile) {
    const bool is_path = contains(environment.name, "/");
    request.inputs.insert(
        {{"conda", conda_path(profile)},
         {"env_name", is_path ? profile.resolve(environment.name, profile.resolve("~", "")) : environment.name},
         {"env_hash", environment_hash(environment)},
         {"env_lookup", flag(environment.is_wanted() && !environment.needs_build())}});
}

void build_environment(Cluster& cluster, const jobfile::Environment& environment) {
    cluster.events().note(fmt::format("Building the environment{}; later submits reuse it.",
                                      environment.name.empty() ? "" : ' ' + printable(environment.name)));
    remote::Request request{
        {"store", "conda", "build_lock", "build_environment"},
        {{"channels", channels_for(environment)}, {"packages", packages_for(environment)}, {"pip", environment.pip}}};
    add_environment_inputs(request, environment, cluster.profile());
    request.on_stream = [&](const std::string&, std::string_view text) { cluster.events().chatter(text); };
    cluster.call(request);
}

Error missing_environment(const jobfile::Environment& environment, Strings existing) {
    std::ranges::sort(existing);
    existing.erase(std::unique(existing.begin(), existing.end()), existing.end());
    const std::string known = existing.empty() ? "it has none" : "it has " + printable(some_of(existing, 20));
    return {Fault::failed, fmt::format("the cluster has no environment '{}'; {}", printable(environment.name), known),
            printable(did_you_mean(environment.name, existing,
                                   "Name one of those, or list `dependencies` and jsub builds it."))};
}

}  // namespace jsub::workflow
