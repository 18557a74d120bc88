#pragma once

#include "jsub/config/profile.hpp"

namespace jsub::importers {

/// A profile that a site has published, in a file or at a URL.
config::Profile load_published_profile(const std::string& source);

/// How tcloud logs in on this machine, if it is set up.
std::optional<config::Profile> load_tcloud_login();

/// Points a new profile at tcloud's folders: by this machine's copy of its settings if `has_login`, or by the site's.
/// Returns whether there were any.
bool import_tcloud_folders(config::Profile& profile, bool has_login, std::string_view sites_copy);

}  // namespace jsub::importers
