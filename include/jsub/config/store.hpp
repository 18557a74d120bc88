#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/config/profile.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::config {

/// The contents of `config.yaml`.
struct Config {
    std::string default_cluster;
    std::vector<Profile> clusters;
    /// Settings made before there was any cluster. The first one starts from them.
    Profile first;

    /// The built-in cluster. It is the default only if the user has made it so.
    Profile local = built_in_profile();

    [[nodiscard]] Profile* find(std::string_view name);

    /// The cluster of that name, or the default one if `name` is empty. Throws a usage Error if there is none.
    [[nodiscard]] Profile& select(std::string_view name);
    /// As `select`, but before the first `init` it gives `first`.
    [[nodiscard]] Profile& select_or_first(std::string_view name) {
        return clusters.empty() && name.empty() && default_cluster != built_in_name ? first : select(name);
    }
    [[nodiscard]] Strings names() const;

    /// Empty before the first `init`.
    [[nodiscard]] std::string default_name() const {
        return default_cluster.empty() && !clusters.empty() ? clusters.front().name : default_cluster;
    }
};

fs::path config_path();

/// Where jsub keeps what it can make again.
fs::path cache_folder();

/// Where `jsub install` keeps environments, and the built-in cluster its jobs.
fs::path data_folder();

/// Throws a usage Error that names the place in `file_name` if the text is not a valid config.
Config parse_config(const std::string& text, const std::string& file_name);
/// One cluster's settings, with an optional `name`. Those that point into this machine are refused.
Profile parse_published_profile(const std::string& text, const std::string& file_name);
std::string format_config(const Config& config);

Config load_config();

/// Loads, changes and saves the config, while no other jsub does.
void update_config(const std::function<void(Config&)>& change);

}  // namespace jsub::config
