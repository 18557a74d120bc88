#include "jsub/backend/host/host.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::backend {
namespace {

transport::Target target_of(const config::Profile& profile, const Events& events, BundleText text) {
    if (profile.is_local()) return {};
    if (profile.host.empty()) {
        throw Error(Fault::usage, "cluster " + profile.name + " has no host", "Run `jsub config set host HOST`.");
    }
    const auto seconds = [&](const char* key) {
        return std::chrono::seconds(parse_number(config::get_setting(profile, key).front()).value());
    };
    return {profile.host,
            profile.user,
            profile.key,
            profile.port,
            profile.jump,
            profile.ssh_config,
            config::config_path(),
            seconds("timeout"),
            events.can_prompt,
            seconds("keep_shell"),
            profile.setup,
            {calls::Submit::bundle.*text, calls::Status::bundle.*text, calls::Sync::bundle.*text},
            {calls::job_main.*text}};
}

}  // namespace

Host::Host(config::Profile profile, Events events, plan::Capabilities capabilities, BundleText text,
           transport::Caller caller)
    : profile_(std::move(profile)),
      events_(std::move(events)),
      capabilities_(std::move(capabilities)),
      text_(text),
      caller_(std::move(caller)),
      connection_(target_of(profile_, events_, text), events_.tool_output) {}

transport::Shell Host::login_shell() const {
    // On this machine a job gets the user's shell as it is, with whatever they have activated.
    return profile_.is_built_in() ? transport::Shell::plain : transport::Shell::login;
}

transport::Shell Host::fastest_shell() const {
    return profile_.found.plain_queries || profile_.is_built_in() ? transport::Shell::plain
                                                                  : transport::Shell::any_login;
}

transport::Request Host::new_request(const calls::Bundle& bundle, transport::Shell shell,
                                     transport::CallOptions options) const {
    transport::Request request{
        .name = bundle.name, .script = text_of(bundle), .shell = shell, .options = std::move(options)};
    const calls::Common common{.root = profile_.root_folder(),
                               .user_folder = profile_.user_folder(),
                               .site = profile_.found.site,
                               .setup = profile_.setup,
                               .engines = capabilities_.container_engines};
    common.add_to(request);
    return request;
}

void Host::warm_up() {
    if (!caller_ && login_shell() == transport::Shell::login)
        connection_.warm_up(transport::Shell::login, text_of(calls::Submit::bundle));
}

transport::Reply Host::send(const transport::Request& request, const std::string& stored_at) {
    return caller_ ? caller_(request) : connection_.call(request, stored_at);
}

transport::Reply Host::send_twice_if_lost(const transport::Request& request, const std::string& stored_at) {
    try {
        return send(request, stored_at);
    } catch (const transport::LostCall&) {
        return send(request, stored_at);
    }
}

calls::Status::Reply Host::query_status(const calls::Status& call) {
    return calls::Status::Reply(send_keeping_copy(request(call, fastest_shell())));
}

transport::Reply Host::send_keeping_copy(transport::Request request) {
    const std::string script = transport::stored_script(request);
    const std::string name = short_hash(script);
    const std::string path = fmt::format("{}/scripts/{}.sh", profile_.root_folder(), name);
    const fs::path known = cache_folder_of(profile_) / "scripts" / name;
    // Login shells differ in their quoting, and a slow one hides the extra round trip anyway.
    const bool may_keep = profile_.found.plain_queries && shell_quote(path) == path;
    if (may_keep) {
        request.copy_inputs = {{"copy_path", path}, {"copy_text", script}};
    }
    const std::string stored_at = may_keep && fs::exists(known) ? path : "";
    transport::Reply reply =
        request.options.on_stream ? send(request, stored_at) : send_twice_if_lost(request, stored_at);
    if (reply.contains("copied")) save_to_cache(known, "");
    return reply;
}

transport::CallOptions Host::showing_output() const {
    return {.on_stream = [this](std::string_view, std::string_view text) { events_.tool_output(text); }};
}

}  // namespace jsub::backend
