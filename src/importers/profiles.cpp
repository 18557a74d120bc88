#include "jsub/importers/profiles.hpp"

#include <fmt/format.h>

#include "jsub/config/store.hpp"
#include "jsub/importers/tcloud.hpp"
#include "jsub/project/project.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/transport/http.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/url.hpp"

namespace jsub::importers {

config::Profile load_published_profile(const std::string& source) {
    const std::string name = is_url(source) ? shown_url(source) : source;
    const transport::HttpReply reply =
        is_url(source) ? transport::http_get(source) : transport::HttpReply{200, project::read_small_file(source)};
    if (reply.status != 200)
        throw Error(Fault::failed, fmt::format("{} answered with status {}", name, reply.status), "Check the address.");
    if (trim(reply.body).starts_with('<'))
        throw Error(Fault::usage, name + " is a web page, not a profile", "Give the address of the raw file.");

    config::Profile profile = config::parse_published_profile(reply.body, name);
    for (const auto& [option, value] : std::exchange(profile.defaults, {})) {
        try {
            profile.defaults[slurm::make_option(option, value).name] = value;
        } catch (const Error& error) {
            throw Error(Fault::usage, fmt::format("{}: in `defaults`: {}", name, error.what()), error.hint());
        }
    }
    return profile;
}

std::optional<config::Profile> load_tcloud_login() {
    const fs::path path = home_folder() / ".tcloud/.userconfig";
    const auto text = read_file(path);
    return text ? std::optional(parse_tcloud_user(*text, path)) : std::nullopt;
}

bool import_tcloud_folders(config::Profile& profile, bool has_login, std::string_view sites_copy) {
    const fs::path path = home_folder() / ".tcloud/.clusterconfig";
    const std::string own = has_login ? read_file(path).value_or("") : "";
    // The site's copy fills in what this machine's lacks.
    if (!trim(own).empty()) apply_tcloud_cluster(profile, own, path);
    if (!trim(sites_copy).empty())
        apply_tcloud_cluster(profile, std::string(sites_copy), "the cluster's /mnt/data/.clusterconfig");
    return !trim(own).empty() || !trim(sites_copy).empty();
}

}  // namespace jsub::importers
