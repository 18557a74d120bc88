#include "jsub/importers/tcloud.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jsub/config/settings.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"

namespace jsub::importers {
namespace {

using nlohmann::json;

json parse_object(const std::string& text, const std::string& file_name) {
    json object = json::parse(text, nullptr, false, true);
    if (object.is_object()) return object;
    throw Error(Fault::usage, file_name + " is not the JSON that tcloud writes",
                "Fix it, or move it away and run `jsub init HOST`.");
}

const json& member(const json& object, std::string_view lowered) {
    static const json none;
    for (const auto& entry : object.items()) {
        if (to_lower(entry.key()) == lowered) return entry.value();
    }
    return none;
}

std::string text_in(const json& value) {
    return value.is_string()                 ? std::string(trim(value.get_ref<const std::string&>()))
           : value.is_number() && value != 0 ? std::to_string(value.get<std::int64_t>())
                                             : "";
}

void import_setting(config::Profile& profile, std::string_view key, const std::string& value,
                    const std::string& file_name) {
    try {
        config::set_setting(profile, key, {value});
    } catch (const Error& error) {
        throw Error(Fault::usage, fmt::format("{}: {}", file_name, error.what()), error.hint());
    }
}

}  // namespace

config::Profile parse_tcloud_user(const std::string& text, const std::string& file_name) {
    const json user = parse_object(text, file_name);
    // The last of several hosts is the login node, and the others lead there.
    Strings hosts;
    for (const json& host : member(user, "sshpath")) hosts.push_back(text_in(host));
    std::erase(hosts, "");
    config::Profile profile;
    std::string key = text_in(member(user, "authfile"));
    if (key.starts_with("~/")) key = home_folder() / key.substr(2);
    import_setting(profile, "user", text_in(member(user, "username")), file_name);
    import_setting(profile, "key", key, file_name);
    import_setting(profile, "port", text_in(member(user, "port")), file_name);
    if (hosts.empty()) return profile;

    import_setting(profile, "host", hosts.back(), file_name);
    hosts.pop_back();
    for (std::string& host : hosts)
        host =
            (profile.user.empty() ? "" : profile.user + '@') + host + (profile.port.empty() ? "" : ':' + profile.port);
    import_setting(profile, "jump", join(hosts, ","), file_name);
    return profile;
}

void apply_tcloud_cluster(config::Profile& profile, const std::string& text, const std::string& file_name) {
    const json cluster = parse_object(text, file_name);
    const auto fill = [&](std::string_view key, const std::string& field, const std::string& value) {
        if (field.empty()) import_setting(profile, key, value, file_name);
    };
    const std::string homes = text_in(member(cluster, "homedir"));
    const auto in_home = [&](const json& value, const std::string& below = "") -> std::string {
        if (homes.empty() || text_in(value).empty()) return "";
        if (text_in(value).starts_with('/')) return profile.in_home(text_in(value) + '/' + below);
        return profile.in_home(fmt::format(
            "{}/{}/{}/{}", homes, profile.user.empty() ? profile.found.account : profile.user, text_in(value), below));
    };
    const std::string quota = text_in(member(cluster, "storagequota"));
    fill("userdir", profile.userdir, in_home(member(member(cluster, "dirs"), "userdir")));
    fill("root", profile.root, in_home(member(member(cluster, "dirs"), "workdir"), ".jsub"));
    fill("conda", profile.conda, in_home(member(cluster, "conda")));
    fill("dataset_dir", profile.dataset_dir, text_in(member(cluster, "datasetdir")));
    fill("max_size", profile.max_size, quota.empty() ? "" : quota + 'M');
}

}  // namespace jsub::importers
