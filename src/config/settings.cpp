#include "jsub/config/settings.hpp"

#include <fmt/format.h>

#include <array>

#include "jsub/config/facts.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"

namespace jsub::config {
namespace {

constexpr std::string_view defaults_prefix = "defaults.";

constexpr std::string_view facts_prefix = "found.";

struct ValueKind {
    std::string_view description;
    bool (*fits)(std::string_view);
};

constexpr ValueKind any_text{"one line of text", [](std::string_view) { return true; }};
constexpr ValueKind ssh_word{"one word that does not start with a dash",
                             [](std::string_view v) { return !v.starts_with('-') && words(v).size() == 1; }};
constexpr ValueKind boolean{"true or false", [](std::string_view v) { return v == "true" || v == "false"; }};
constexpr ValueKind port_number{"a port number", [](std::string_view v) { return parse_number<std::uint16_t>(v) > 0; }};
constexpr ValueKind whole_number{"a whole number",
                                 [](std::string_view v) { return parse_number<std::uint64_t>(v).has_value(); }};
constexpr ValueKind byte_size{"a size such as 500M or 4G",
                              [](std::string_view v) { return parse_size(v).has_value(); }};
constexpr ValueKind cluster_path{
    "a path on the cluster, with ~/ for your home and no variables or backslashes", [](std::string_view v) {
        const bool other_home = v.starts_with('~') && v != "~" && !v.starts_with("~/");
        return !other_home && !v.starts_with('$') && !contains(v, "/$") && !contains(v, "\\");
    }};

constexpr ValueKind some_seconds{"a number of seconds, at least 5",
                                 [](std::string_view v) { return parse_number<std::uint16_t>(v) >= 5; }};
constexpr ValueKind idle_seconds{
    "a number of seconds up to 1800, or 0 to keep no shell waiting",
    [](std::string_view v) { return parse_number<std::uint16_t>(v).value_or(UINT16_MAX) <= 1800; }};
constexpr ValueKind node_path{"an absolute path, which may hold variables such as $TMPDIR",
                              [](std::string_view v) { return contains("/$~", v.substr(0, 1)); }};
constexpr ValueKind web_address{"an address that starts with http:// or https://", [](std::string_view v) {
                                    return v.starts_with("http://") || v.starts_with("https://");
                                }};
constexpr ValueKind version_number{"a version such as 12.4", is_version};
constexpr ValueKind build_place{"login or compute", [](std::string_view v) { return v == "login" || v == "compute"; }};

constexpr ValueKind scheduler_name{"slurm, none or google-batch",
                                   [](std::string_view v) { return is_among(v, scheduler_names); }};

constexpr ValueKind google_name{"a name of lower-case letters, digits and dashes", [](std::string_view v) {
                                    return !v.starts_with('-') && !v.starts_with('.') &&
                                           v.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.:") ==
                                               std::string_view::npos;
                                }};

struct Setting {
    std::string_view key;
    std::string Settings::*field;
    const ValueKind* kind;
    std::string_view built_in = {};
};

constexpr std::array settings = {
    Setting{"host", &Settings::host, &ssh_word},
    Setting{"local", &Settings::local, &boolean},
    Setting{"scheduler", &Settings::scheduler, &scheduler_name},
    Setting{"user", &Settings::user, &ssh_word},
    Setting{"key", &Settings::key, &any_text},
    Setting{"port", &Settings::port, &port_number},
    Setting{"jump", &Settings::jump, &ssh_word},
    Setting{"ssh_config", &Settings::ssh_config, &any_text},
    Setting{"timeout", &Settings::timeout, &some_seconds, "40"},
    Setting{"keep_shell", &Settings::keep_shell, &idle_seconds, "300"},
    Setting{"project", &Settings::project, &google_name},
    Setting{"region", &Settings::region, &google_name},
    Setting{"bucket", &Settings::bucket, &google_name},
    Setting{"root", &Settings::root, &cluster_path},
    Setting{"userdir", &Settings::userdir, &cluster_path},
    Setting{"dataset_dir", &Settings::dataset_dir, &cluster_path},
    Setting{"dataset_catalog", &Settings::dataset_catalog, &web_address},
    Setting{"scratch", &Settings::scratch, &node_path, "${TMPDIR:-/tmp}"},
    Setting{"conda", &Settings::conda, &cluster_path},
    Setting{"cuda", &Settings::cuda, &version_number},
    Setting{"container_runtime", &Settings::container_runtime, &cluster_path},
    Setting{"build_on", &Settings::build_on, &build_place, "login"},
    Setting{"max_size", &Settings::max_size, &byte_size, "1G"},
    Setting{"max_files", &Settings::max_files, &whole_number, "200000"},
};

const Setting& find_setting(std::string_view key) {
    const auto* found = std::ranges::find(settings, key, &Setting::key);
    if (found != settings.end()) return *found;

    const Strings keys = setting_names();
    throw Error(
        Fault::usage, fmt::format("unknown setting '{}'", key),
        did_you_mean(key, keys,
                     fmt::format("The settings are {}, and defaults.OPTION for sbatch, such as defaults.partition.",
                                 join(keys, ", "))));
}

}  // namespace

Strings setting_names(const Strings& options) {
    Strings keys = {"setup"};
    for (const Setting& setting : settings) keys.emplace_back(setting.key);
    for (const std::string& option : options) keys.push_back(std::string(defaults_prefix) + option);
    return keys;
}

Strings get_setting(const Profile& profile, std::string_view key) {
    if (key == "setup") return profile.setup;
    if (key == "scheduler")
        return {profile.is_built_in() ? "none" : profile.scheduler.empty() ? "slurm" : profile.scheduler};
    if (key == "root" && profile.root.empty())
        return {profile.is_on_google() ? "gs://" + profile.bucket + "/jsub" : profile.usual_root};
    if (key == "userdir" && profile.userdir.empty()) return {get_setting(profile, "root").front() + "/user"};
    if (key.starts_with(facts_prefix)) {
        for (const auto& [name, value] : known_facts(profile.found)) {
            if (name == key.substr(facts_prefix.size())) return {value};
        }
        return {};
    }
    if (key.starts_with(defaults_prefix)) {
        const auto found = profile.defaults.find(std::string(key.substr(defaults_prefix.size())));
        return found != profile.defaults.end() ? Strings{found->second} : Strings{};
    }
    const Setting& setting = find_setting(key);
    const std::string& value = profile.*setting.field;
    if (!value.empty()) return {value};
    return setting.built_in.empty() ? Strings{} : Strings{std::string(setting.built_in)};
}

void set_setting(Profile& profile, std::string_view key, const Strings& values) {
    if (key == "setup") {
        profile.setup = values;
        std::erase(profile.setup, "");
        return;
    }
    const bool is_fact = key.starts_with(facts_prefix);
    const Setting* setting = is_fact || key.starts_with(defaults_prefix) ? nullptr : &find_setting(key);
    if (values.size() > 1) {
        throw Error(Fault::usage, fmt::format("'{}' takes one value", key), "Put a value that has spaces in quotes.");
    }
    const ValueKind& kind = setting != nullptr ? *setting->kind : any_text;
    const std::string value = values.empty() ? "" : &kind == &boolean ? to_lower(values.front()) : values.front();
    if (!value.empty() &&
        (value.find_first_of(std::string_view("\n\r\0", 3)) != std::string::npos || !kind.fits(value))) {
        throw Error(Fault::usage, fmt::format("'{}' cannot be '{}'", key, printable(value)),
                    fmt::format("Give {}.", kind.description));
    }

    if (is_fact) return set_fact(profile.found, std::string(key.substr(facts_prefix.size())), value);

    const bool leads_elsewhere =
        is_among(key, Strings{"host", "local", "user", "port", "jump"}) || (key == "scheduler" && value != "none");
    if (profile.is_built_in() && leads_elsewhere && !value.empty()) {
        throw Error(Fault::usage,
                    fmt::format("the built-in cluster `local` is this machine, and cannot have '{}'", key),
                    "A cluster of your own needs another name.");
    }

    if (setting != nullptr) {
        profile.*setting->field = value;
    } else if (const std::string option(key.substr(defaults_prefix.size())); value.empty()) {
        profile.defaults.erase(option);
    } else {
        profile.defaults[option] = value;
    }
}

std::vector<std::pair<std::string, Strings>> given_settings(const Profile& profile) {
    std::vector<std::pair<std::string, Strings>> given;
    for (const Setting& setting : settings) {
        if (!(profile.*setting.field).empty()) given.emplace_back(setting.key, Strings{profile.*setting.field});
    }
    if (!profile.setup.empty()) given.emplace_back("setup", profile.setup);
    for (const auto& [option, value] : profile.defaults)
        given.emplace_back(std::string(defaults_prefix) + option, Strings{value});
    return given;
}

bool affects_findings(std::string_view key) {
    return is_among(key, Strings{"host", "local", "scheduler", "user", "port", "jump", "ssh_config", "setup", "project",
                                 "region", "bucket"});
}

}  // namespace jsub::config
