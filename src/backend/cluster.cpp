#include "jsub/backend/cluster.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "jsub/config/settings.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::backend {
namespace {

transport::Target target_of(const config::Profile& profile) {
    if (profile.is_local()) return {};
    if (profile.host.empty()) {
        throw Error(Fault::usage, "cluster " + profile.name + " has no host", "Run `jsub config set host HOST`.");
    }
    const std::chrono::seconds timeout(parse_number(config::get_setting(profile, "timeout").front()).value());
    return {profile.host, profile.user,       profile.key,           profile.port,
            profile.jump, profile.ssh_config, config::config_path(), timeout};
}

// The seam: `scheduler/NAME` is a script of Slurm's, or its duplicate for a host with no scheduler.
Strings with_scheduler_of(const config::Profile& profile, const Strings& scripts) {
    Strings chosen;
    for (const std::string& name : scripts) {
        if (name == "scheduler/queue" && !profile.has_scheduler())
            chosen.insert(chosen.end(), {"direct/tasks", "direct/gpus"});
        chosen.push_back(replace_all(name, "scheduler/", profile.has_scheduler() ? "slurm/" : "direct/"));
    }
    return chosen;
}

fs::path cache_folder_for(const config::Profile& profile, const std::string& route) {
    return config::cache_folder() /
           short_hash(join({profile.host, profile.account, profile.root_folder()}, "\n") + route);
}

transport::Reply once_more_if_lost(const std::function<transport::Reply()>& call) {
    try {
        return call();
    } catch (const transport::LostCall&) {
        return call();
    }
}

}  // namespace

Cluster::Cluster(config::Profile profile, Events events)
    : profile_(std::move(profile)), events_(std::move(events)), connection_(target_of(profile_), events_.tool_output) {}

fs::path cache_folder_of(const config::Profile& profile) {
    const std::string route = join({profile.port, profile.jump, profile.ssh_config}, "\n");
    return cache_folder_for(profile, trim(route).empty() ? "" : '\n' + route);
}

void migrate_cache(const config::Config& config, const config::Profile& profile) {
    const fs::path old = cache_folder_for(profile, "");
    const auto used_it = [&](const config::Profile& other) { return cache_folder_for(other, "") == old; };
    if (old == cache_folder_of(profile) || std::ranges::count_if(config.clusters, used_it) > 1) return;
    std::error_code nothing_to_move;
    fs::rename(old, cache_folder_of(profile), nothing_to_move);
}

void Cluster::warm_up() {
    if (!profile_.is_built_in()) connection_.warm_up(transport::Shell::login);
}

void Cluster::add_profile(transport::Request& request) const {
    request.scripts = with_scheduler_of(profile_, request.scripts);
    if (!profile_.has_scheduler()) request.inputs["engines"] = Strings{"podman", "docker"};
    // On this machine a job gets the user's shell as it is, with whatever they have activated.
    if (profile_.is_built_in()) request.shell = transport::Shell::plain;
    request.inputs.insert({{"root", profile_.root_folder()},
                           {"user_folder", profile_.user_folder()},
                           {"site", profile_.site},
                           {"setup", profile_.setup}});
}

transport::Reply Cluster::call(transport::Request request) {
    add_profile(request);
    return connection_.call(request);
}

transport::Reply Cluster::call_plainly(transport::Request request) {
    if (profile_.plain_queries == "true") request.shell = transport::Shell::plain;
    return call(std::move(request));
}

transport::Reply Cluster::query(const transport::Request& request) {
    return once_more_if_lost([&] { return call_plainly(request); });
}

transport::Reply Cluster::frequent_query(transport::Request request) {
    add_profile(request);
    const std::string script = transport::stored_script(request);
    const std::string name = short_hash(script);
    const std::string path = fmt::format("{}/scripts/{}.sh", profile_.root_folder(), name);
    // Login shells differ in their quoting, and a slow one hides the extra round trip anyway.
    if (profile_.plain_queries != "true" || shell_quote(path) != path) return query(request);

    request.shell = transport::Shell::plain;
    request.inputs.insert({{"copy_path", path}, {"copy_text", script}});
    const fs::path known = cache_folder_of(profile_) / "scripts" / name;
    transport::Reply reply =
        once_more_if_lost([&] { return connection_.call(request, fs::exists(known) ? path : ""); });
    if (reply.has("copied")) save_to_cache(known, "");
    return reply;
}

void save_to_cache(const fs::path& path, std::string_view bytes) {
    try {
        replace_file(path, bytes);
    } catch (const Error& error) {
        spdlog::debug("{}", error.what());
    }
}

Strings fields_of(std::string_view section) {
    const auto fields = records(section, '\0');
    return {fields.begin(), fields.end()};
}

}  // namespace jsub::backend
