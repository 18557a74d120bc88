#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "jsub/util/text.hpp"

namespace jsub::config {

/// The cluster that is this machine, and needs no `init`.
inline const std::string built_in_name = "local";

/// The object gs://BUCKET/NAME has the path /mnt/BUCKET/NAME, where a VM keeps its copy.
inline const std::string buckets_folder = "/mnt/";

/// What a probe of the cluster has found out. With no `home`, it has yet to be probed.
struct Facts {
    std::string home;
    std::string account;
    /// The cluster's own name for itself.
    std::string site;
    /// This machine's home folder, if the cluster has no such folder.
    std::string foreign_home;
    /// Whether queries work the same without a login shell, which makes them faster.
    bool plain_queries = false;
    bool has_zstd = false;
};

/// What the user has set for a cluster. Values are text as they gave it, and empty when they gave none.
struct Settings {
    std::string host;
    std::string local;
    std::string scheduler;
    std::string user;
    std::string key;
    std::string port;
    std::string jump;
    std::string ssh_config;
    std::string timeout;
    std::string keep_shell;

    std::string project;
    std::string region;
    std::string bucket;

    std::string root;
    std::string userdir;
    std::string dataset_dir;
    std::string dataset_catalog;
    std::string scratch;
    std::string conda;
    std::string cuda;
    std::string container_runtime;
    std::string build_on;
    std::string max_size;
    std::string max_files;
    Strings setup;
    std::map<std::string, std::string> defaults;
};

/// All that the laptop keeps of one cluster.
struct Profile : Settings {
    std::string name;
    Facts found;
    /// What `root` is unless it is set.
    std::string usual_root = "~/jsub";

    [[nodiscard]] bool is_built_in() const { return name == built_in_name; }
    /// Whether it is reached without ssh.
    [[nodiscard]] bool is_local() const { return local == "true" || is_built_in(); }
    [[nodiscard]] bool is_on_google() const { return scheduler == "google-batch"; }

    /// `path` on the cluster, made absolute. `~` is the cluster's home, and a relative path lies under `base`.
    [[nodiscard]] std::string resolve(std::string_view path, const std::string& base) const;

    /// As `resolve`, for a path that starts from the cluster's home.
    [[nodiscard]] std::string in_home(std::string_view path) const { return resolve(path, resolve("~", "")); }

    /// The same for one that starts from the user folder.
    [[nodiscard]] std::string in_user_folder(std::string_view path) const { return resolve(path, user_folder()); }

    /// Absolute, or empty if they are to be searched for. The runtime may also be a name on PATH.
    [[nodiscard]] std::string conda_path() const { return conda.empty() ? "" : in_home(conda); }
    [[nodiscard]] std::string runtime_path() const {
        return contains(container_runtime, "/") ? in_home(container_runtime) : container_runtime;
    }

    [[nodiscard]] std::string root_folder() const;
    [[nodiscard]] std::string user_folder() const;
    [[nodiscard]] std::string log_folder() const { return user_folder() + "/slurm_log"; }
    [[nodiscard]] std::string run_folder(const std::string& token) const { return root_folder() + "/runs/" + token; }
    [[nodiscard]] std::uint64_t size_limit() const;
    [[nodiscard]] std::uint64_t file_limit() const;
};

/// The built-in cluster, with no settings.
Profile built_in_profile();

/// Whether `text` looks like `12.4`.
bool is_version(std::string_view text);

}  // namespace jsub::config
