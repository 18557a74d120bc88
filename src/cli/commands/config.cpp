#include <fmt/format.h>

#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/cli/views/profiles.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"
#include "jsub/ops/interactive/ssh_hosts.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/lookalikes.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct ConfigOptions {
    std::string user;
    std::string key_file;
    std::string key;
    Strings values;
    std::string name;
};

// Gives `defaults.p` and `defaults.partition` one spelling, and refuses what sbatch would.
std::string checked_key(const std::string& key, const Strings& values) {
    constexpr std::string_view prefix = "defaults.";
    const Strings meant = near_words(key, {"partition", "account", "qos", "time"});
    if (!meant.empty()) {
        throw Error(Fault::usage, fmt::format("unknown setting '{}'", key),
                    fmt::format("Did you mean 'defaults.{}'?", meant.front()));
    }
    if (!key.starts_with(prefix) || values.empty()) return key;
    return std::string(prefix) + slurm::make_option(key.substr(prefix.size()), values.front()).name;
}

void change_setting(const Context& context, const std::string& key, Strings values) {
    for (const std::string& value : values) refuse_lookalikes(value);
    if ((key == "key" || key == "ssh_config") && values.size() == 1) {
        std::string& path = values.front();
        path = path.starts_with("~/") ? home_folder() / path.substr(2) : fs::absolute(path).lexically_normal();
        if (!fs::is_regular_file(path))
            throw Error(Fault::usage, "there is no file " + path, "Give the path of a file on this machine.");
    }
    config::update_config([&](config::Config& config) {
        config::Profile& profile = config.select_or_first(context.cluster_name);
        config::set_setting(profile, checked_key(key, values), values);
        // The next command then probes the cluster again.
        if (config::affects_findings(key)) {
            profile.found.home.clear();
            profile.found.plain_queries = false;
        }
    });
}

int run_config_list(Context& context, const ConfigOptions& /*options*/) {
    config::Config config = config::load_config();
    std::vector<config::Profile> shown = config.clusters;
    if (!shown.empty() && config.default_cluster == config::built_in_name) shown.push_back(config.local);
    if (!context.cluster_name.empty() || shown.empty()) shown = {config.select_or_first(context.cluster_name)};

    const std::string usual = config.select_or_first("").name;
    context.terminal.print(context.json ? profiles_json(shown, usual)
                                        : format_profiles(shown, usual, context.terminal.out()));
    return 0;
}

int run_config(Context& context, const ConfigOptions& options) {
    if (options.user.empty() && options.key_file.empty()) return run_config_list(context, options);
    if (!options.key_file.empty()) change_setting(context, "key", {options.key_file});
    if (!options.user.empty()) change_setting(context, "user", {options.user});
    return 0;
}

int run_config_get(Context& context, const ConfigOptions& options) {
    config::Config config = config::load_config();
    const Strings values = config::get_setting(config.select_or_first(context.cluster_name), options.key);
    if (context.json) {
        context.terminal.print(setting_json(options.key, values));
        if (values.empty()) throw Error(Fault::not_found, fmt::format("'{}' has no value", options.key));
    } else {
        for (const std::string& value : values) context.terminal.print_line(printable_lines(value));
    }
    return values.empty() ? 1 : 0;
}

int run_config_set(Context& context, const ConfigOptions& options) {
    change_setting(context, options.key, options.values);
    return 0;
}

int run_config_use(Context& /*context*/, const ConfigOptions& options) {
    config::update_config([&](config::Config& config) { config.default_cluster = config.select(options.name).name; });
    ops::refresh_ssh_hosts();
    return 0;
}

int run_config_remove(Context& /*context*/, const ConfigOptions& options) {
    config::update_config([&](config::Config& config) {
        const std::string name = config.select(options.name).name;
        if (name == config::built_in_name) config.local = config::built_in_profile();
        std::erase_if(config.clusters, [&](const config::Profile& profile) { return profile.name == name; });
        if (config.default_cluster == name)
            config.default_cluster = config.clusters.empty() ? "" : config.clusters.front().name;
    });
    ops::refresh_ssh_hosts();
    return 0;
}

}  // namespace

void add_config(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"config",
                                           "Set up",
                                           "Read and change the profiles of your clusters",
                                           {"jsub config -u alice -f ~/.ssh/id_ed25519",
                                            "jsub config set defaults.partition gpu", "jsub config use other-cluster"}},
                                          run_config);
    command.add_option("-u,--username", options.user, "Your user name on the cluster")->type_name("USER");
    command.add_option("-f,--file", options.key_file, "Your private ssh key")->type_name("FILE");

    const std::string group = "Commands";
    auto [get, to_get] = add_command(
        command, context, {"get", group, "Print a setting; fails if it has no value", {"jsub config get root"}},
        run_config_get);
    get.add_option("KEY", to_get.key, "The setting")->type_name("SETTING")->required();

    auto [set, to_set] = add_command(
        command, context,
        {"set",
         group,
         "Change a setting",
         {"jsub config set dataset_dir /data", "jsub config set setup 'module load slurm' 'module load conda'"},
         false},
        run_config_set);
    set.add_option("KEY", to_set.key, "The setting")->type_name("SETTING")->required();
    set.add_option("VALUE", to_set.values, "Its value; `setup` takes one for each line")
        ->type_name("VALUE")
        ->required();

    auto [unset, to_unset] = add_command(
        command, context, {"unset", group, "Remove a setting", {"jsub config unset defaults.partition"}, false},
        run_config_set);
    unset.add_option("KEY", to_unset.key, "The setting")->type_name("SETTING")->required();

    add_command(command, context, {"list", group, "Show every cluster and its settings", {"jsub config list"}},
                run_config_list);

    auto [use, to_use] = add_command(
        command, context, {"use", group, "Make a cluster the default", {"jsub config use gpu"}, false}, run_config_use);
    use.add_option("NAME", to_use.name, "The cluster")->type_name("CLUSTER")->required();

    auto [remove, to_remove] = add_command(
        command, context,
        {"remove", group, "Forget a cluster; its jobs and files stay there", {"jsub config remove old"}, false},
        run_config_remove);
    remove.add_option("NAME", to_remove.name, "The cluster")->type_name("CLUSTER")->required();
}

}  // namespace jsub::cli
