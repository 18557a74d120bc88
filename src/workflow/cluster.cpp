#include "jsub/workflow/cluster.hpp"

#include "jsub/config/store.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::workflow {
namespace {

remote::Target target_of(const config::Profile& profile) {
    if (profile.is_local()) return {};
    if (profile.host.empty()) {
        throw Error(Fault::usage, "cluster " + profile.name + " has no host", "Run `jsub config set host HOST`.");
    }
    return {profile.host, profile.user,       profile.key,          profile.port,
            profile.jump, profile.ssh_config, config::config_path()};
}

}  // namespace

Cluster::Cluster(config::Profile profile, Events events)
    : profile_(std::move(profile)), events_(std::move(events)), connection_(target_of(profile_), events_.chatter) {}

fs::path cache_folder_of(const config::Profile& profile) {
    return config::cache_folder() / short_hash(join({profile.host, profile.account, profile.root_folder()}, "\n"));
}

remote::Shell Cluster::query_shell() const {
    return profile_.plain_queries == "true" ? remote::Shell::plain : remote::Shell::login;
}

void Cluster::add_profile(remote::Request& request) const {
    request.inputs.insert({{"root", profile_.root_folder()},
                           {"user_folder", profile_.user_folder()},
                           {"site", profile_.site},
                           {"setup", profile_.setup}});
}

remote::Reply Cluster::call(remote::Request request) {
    add_profile(request);
    return connection_.call(request);
}

remote::Reply Cluster::query(remote::Request request) {
    request.shell = query_shell();
    return call(std::move(request));
}

int Cluster::tunnel(remote::Request request, int input, int output) {
    request.shell = query_shell();
    add_profile(request);
    return connection_.tunnel(request, input, output);
}

Strings fields_of(std::string_view section) {
    const auto fields = records(section, '\0');
    return {fields.begin(), fields.end()};
}

}  // namespace jsub::workflow
