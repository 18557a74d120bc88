#include "jsub/config/store.hpp"

#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <set>

#include "jsub/config/comments.hpp"
#include "jsub/config/facts.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/plain_text.hpp"

namespace jsub::config {
namespace {

constexpr int format_version = 1;

fs::path xdg_folder(const std::string& variable, const std::string& in_home) {
    const fs::path folder = environment_variable(variable).value_or("");
    return (folder.is_absolute() ? folder : home_folder() / in_home) / "jsub";
}

class ConfigReader {
public:
    explicit ConfigReader(std::string file_name) : file_name_(std::move(file_name)) {}

    template <typename Result>
    [[nodiscard]] Result read(const std::string& text, Result (ConfigReader::*reader)(const YAML::Node&) const) const {
        const std::string plain = with_plain_line_ends(text);
        if (const auto fault = find_paste_fault(plain)) {
            throw Error(Fault::usage,
                        fmt::format("{}:{}:{}: {}", file_name_, fault->line + 1, fault->column + 1, fault->message),
                        fault->hint);
        }
        try {
            const YAML::Node top = YAML::Load(plain);
            if (top.IsMap() && top["version"] && top["version"].as<int>() > format_version) {
                fail(top["version"].Mark(), "this file was written by a newer jsub", "Upgrade jsub.");
            }
            return (this->*reader)(top);
        } catch (const YAML::Exception& error) {
            fail(error.mark, error.msg, "Fix that line; indent with spaces, not tabs.");
        }
    }

    [[noreturn]] void fail(const YAML::Mark& at, const std::string& message, const std::string& hint) const {
        throw Error(Fault::usage, fmt::format("{}:{}:{}: {}", file_name_, at.line + 1, at.column + 1, message), hint);
    }

    [[nodiscard]] std::vector<std::pair<YAML::Node, YAML::Node>> entries(const YAML::Node& node) const {
        if (!node.IsMap() && !node.IsNull())
            fail(node.Mark(), "expected lines of the form `key: value`", "Fix that line.");
        std::vector<std::pair<YAML::Node, YAML::Node>> found;
        std::set<std::string> seen;
        for (const auto& entry : node) {
            if (!seen.insert(entry.first.Scalar()).second) {
                fail(entry.first.Mark(), fmt::format("'{}' is given twice", entry.first.Scalar()), "Keep one of them.");
            }
            found.emplace_back(entry.first, entry.second);
        }
        return found;
    }

    void read_settings(const YAML::Node& node, const std::string& prefix, Profile& profile) const {
        for (const auto& [key, value] : entries(node)) {
            const std::string name = prefix + key.Scalar();
            if (name == "defaults" || name == "found") {
                read_settings(value, name + '.', profile);
                continue;
            }
            try {
                const Strings one = value.IsScalar() ? Strings{value.Scalar()} : Strings{};
                set_setting(profile, name, value.IsSequence() || value.IsMap() ? value.as<Strings>() : one);
            } catch (const Error& error) {
                fail(key.Mark(), error.what(), error.hint());
            }
        }
    }

    [[nodiscard]] Config read_config(const YAML::Node& top) const {
        Config config;
        for (const auto& [key, value] : entries(top)) {
            if (key.Scalar() == "default") {
                config.default_cluster = value.Scalar();
            } else if (key.Scalar() == "first_cluster") {
                read_settings(value, "", config.first);
            } else if (key.Scalar() == "clusters") {
                for (const auto& [name, given] : entries(value)) {
                    Profile& profile = name.Scalar() == built_in_name ? config.local : config.clusters.emplace_back();
                    profile.name = name.Scalar();
                    read_settings(given, "", profile);
                }
            } else if (key.Scalar() != "version") {
                fail(key.Mark(), fmt::format("unknown key '{}'", key.Scalar()),
                     did_you_mean(key.Scalar(), {"version", "default", "clusters"},
                                  "Settings go under `clusters:` and the cluster's name."));
            }
        }
        return config;
    }

    [[nodiscard]] Profile read_published(const YAML::Node& top) const {
        YAML::Node settings(YAML::NodeType::Map);
        Profile profile;
        for (const auto& [key, value] : entries(top)) {
            const std::string& name = key.Scalar();
            if (is_among(split(name, '.').front(), Strings{"key", "ssh_config", "local", "found", "clusters"})) {
                fail(key.Mark(), fmt::format("a published profile cannot have '{}'", name),
                     "It holds one site's settings, and none of your machine's.");
            }
            // ssh passes these to a shell on this machine.
            const auto is_odd = [](unsigned char c) {
                return std::isalnum(c) == 0 && !is_among(c, std::string_view("._-@:,[]"));
            };
            const bool is_name = is_among(name, Strings{"host", "user", "jump", "name"});
            if (is_name && (value.IsSequence() || std::ranges::any_of(value.Scalar(), is_odd) ||
                            contains(value.Scalar(), ",-") || contains(value.Scalar(), "@-"))) {
                fail(value.Mark(), fmt::format("this cannot be a {}", name == "jump" ? "jump host" : name),
                     "Use letters, digits, dots and dashes.");
            }
            if (name == "name") profile.name = value.Scalar();
            if (name != "name" && name != "version") settings.force_insert(key, value);
        }
        read_settings(settings, "", profile);
        if (given_settings(profile).empty())
            fail(YAML::Mark(), "this profile sets nothing", "Check the file; it needs lines such as `host: NAME`.");
        return profile;
    }

private:
    std::string file_name_;
};

YAML::Node settings_node(const Profile& profile) {
    YAML::Node node(YAML::NodeType::Map);
    for (const auto& [key, values] : given_settings(profile)) {
        const auto parts = split(key, '.', 2);
        if (key == "setup") {
            node[key] = values;
        } else if (parts.size() == 2) {
            node[std::string(parts[0])][std::string(parts[1])] = values.front();
        } else {
            node[key] = values.front();
        }
    }
    for (const auto& [key, value] : known_facts(profile.found)) node["found"][key] = value;
    return node;
}

}  // namespace

Profile* Config::find(std::string_view name) {
    if (name == built_in_name) return &local;
    const auto found = std::ranges::find(clusters, name, &Profile::name);
    return found != clusters.end() ? &*found : nullptr;
}

Strings Config::names() const {
    Strings found;
    for (const Profile& profile : clusters) found.push_back(profile.name);
    found.push_back(built_in_name);
    return found;
}

Profile& Config::select(std::string_view name) {
    const std::string usual = default_name();
    if (name.empty()) name = usual;
    if (Profile* profile = find(name)) return *profile;
    if (clusters.empty() && near_words(name, names()).empty()) {
        const std::string init = fs::exists(home_folder() / ".tcloud/.userconfig")
                                     ? "Run `jsub init`, which takes your tcloud settings."
                                     : "Run `jsub init HOST`, with the HOST that you give to ssh.";
        throw Error(Fault::usage, "no cluster is set up yet", init + " Or add `-C local` to use this machine.");
    }

    const Strings names = this->names();
    throw Error(
        Fault::usage, fmt::format("no cluster is named '{}'", name),
        did_you_mean(name, names,
                     fmt::format("You have {}. `jsub init HOST --name NAME` adds another.", join(names, ", "))));
}

fs::path config_path() {
    return xdg_folder("XDG_CONFIG_HOME", ".config") / "config.yaml";
}

fs::path cache_folder() {
    return xdg_folder("XDG_CACHE_HOME", ".cache");
}

fs::path data_folder() {
    return xdg_folder("XDG_DATA_HOME", ".local/share");
}

Config parse_config(const std::string& text, const std::string& file_name) {
    return ConfigReader(file_name).read(text, &ConfigReader::read_config);
}

Profile parse_published_profile(const std::string& text, const std::string& file_name) {
    return ConfigReader(file_name).read(text, &ConfigReader::read_published);
}

std::string format_config(const Config& config) {
    YAML::Node top;
    top["version"] = format_version;
    if (!config.default_cluster.empty()) top["default"] = config.default_cluster;
    if (!given_settings(config.first).empty()) top["first_cluster"] = settings_node(config.first);
    for (const Profile& profile : config.clusters) top["clusters"][profile.name] = settings_node(profile);
    Profile local = config.local;
    local.found.home = local.found.account = local.found.foreign_home = "";
    if (const YAML::Node node = settings_node(local); node.size() > 0) top["clusters"][built_in_name] = node;
    return YAML::Dump(top) + '\n';
}

Config load_config() {
    Config config = parse_config(read_file(config_path()).value_or(""), config_path());
    config.local.found.home = home_folder();
    config.local.found.account = environment_variable("USER").value_or("user");
    // Machines may share a home folder, and each would take the other's jobs for lost.
    config.local.usual_root =
        data_folder() / ("local-" + short_hash(read_file("/etc/machine-id").value_or("")).substr(0, 6));
    return config;
}

void update_config(const std::function<void(Config&)>& change) {
    const Fd guard = lock(config_path().parent_path() / ".lock");
    Config config = load_config();
    const std::string unchanged = format_config(config);
    change(config);
    const std::string text = format_config(config);
    if (text != unchanged) replace_file(config_path(), with_comments_of(read_file(config_path()).value_or(""), text));
}

}  // namespace jsub::config
