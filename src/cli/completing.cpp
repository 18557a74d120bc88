#include "jsub/cli/completing.hpp"

#include <fmt/format.h>

#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"
#include "jsub/slurm/option_table.hpp"
#include "jsub/util/display.hpp"
#include "jsub/workflow/hints.hpp"
#include "jsub/workflow/limits.hpp"
#include "jsub/workflow/starters.hpp"

namespace jsub::cli {
namespace {

using workflow::Hint;
using workflow::Hints;

// Where the unfinished word stands.
struct Place {
    const CLI::App* command;
    /// The option that it is the value of.
    const CLI::Option* option = nullptr;
    Strings arguments = {};
    std::string cluster = {};
    bool names_job = false;
    bool is_past_dashes = false;
};

const CLI::App* find_below(const CLI::App& command, const std::string& name) {
    const auto found = command.get_subcommands([&](const CLI::App* below) { return below->check_name(name); });
    return found.empty() ? nullptr : found.front();
}

void take_option_value(Place& place, const std::string& value) {
    if (place.option->check_lname("cluster")) place.cluster = value;
    place.names_job = place.names_job || place.option->check_lname("job");
    place.option = nullptr;
}

void take_word(Place& place, const std::string& word) {
    if (place.option != nullptr) return take_option_value(place, word);
    if (word == "--") place.is_past_dashes = true;
    if (!word.starts_with('-') || place.is_past_dashes) {
        const CLI::App* below = place.arguments.empty() ? find_below(*place.command, word) : nullptr;
        if (below != nullptr) place.command = below;
        if (below == nullptr && word != "help") place.arguments.push_back(word);
        return;
    }
    const size_t end = word.starts_with("--") ? word.find('=') : 2;
    place.option = place.command->get_option_no_throw(word.substr(0, end));
    if (place.option != nullptr && place.option->get_items_expected_max() == 0) place.option = nullptr;
    if (place.option != nullptr && end < word.size()) take_option_value(place, word.substr(end + (end == 2 ? 0 : 1)));
}

Hints plain_hints(const Strings& values, const std::string& before = "") {
    Hints hints;
    for (const std::string& value : values) hints.push_back({before + value});
    return hints;
}

Hints flag_hints(const CLI::App& command) {
    Hints hints;
    for (const CLI::Option* option : command.get_options()) {
        for (const std::string& name : option->get_lnames()) hints.push_back({"--" + name, option->get_description()});
    }
    return hints;
}

Strings site_values(const std::string& option, const config::Profile& profile) {
    const slurm::Limits limits = workflow::known_limits(profile);
    const std::string name = option == "p" ? "partition" : option;
    std::set<std::string> values;
    for (const slurm::PartitionRules& partition : limits.partitions) {
        if (name == "partition") values.insert(partition.name);
        for (const slurm::NodeKind& kind : partition.kinds) {
            if (name == "constraint") values.insert(kind.features.begin(), kind.features.end());
            for (const auto& entry : kind.each) {
                if (name == "gres" && entry.first.starts_with(slurm::any_gpu))
                    values.insert(entry.first.substr(5) + ":1");
            }
        }
    }
    for (const slurm::Association& association : limits.associations) {
        if (name == "account") values.insert(association.account);
        if (name == "qos") values.insert(association.qos.begin(), association.qos.end());
    }
    return {values.begin(), values.end()};
}

Hints sbatch_hints(const std::string& word, const std::function<config::Profile()>& profile) {
    if (const size_t end = word.find('='); end != std::string::npos)
        return plain_hints(site_values(word.substr(0, end), profile()), word.substr(0, end + 1));
    Hints hints;
    for (const slurm::OptionInfo& info : slurm::option_table()) {
        if (!slurm::is_refused_option(info.name))
            hints.push_back({std::string(info.name) + (info.takes == slurm::Takes::value ? "=" : "")});
    }
    return hints;
}

Hints remote_hints(const std::string& word, const config::Profile& profile) {
    const std::string folder = word.substr(0, word.rfind('/') + 1);
    Hints hints = workflow::fresh_hints(profile, profile.resolve(folder, profile.user_folder()));
    if (!word.substr(folder.size()).starts_with('.'))
        std::erase_if(hints, [](const Hint& hint) { return hint.value.starts_with('.'); });
    for (Hint& hint : hints) hint.value.insert(0, folder);
    return hints;
}

Hints value_hints(const std::string& type, const std::string& word, const Place& place) {
    const auto profile = [&] { return config::load_config().select_or_first(place.cluster); };
    if (type == "ID") return workflow::fresh_hints(profile(), workflow::jobs_topic);
    if (type == "REMOTE") return remote_hints(word, profile());
    if (type == "KEY=VALUE") return sbatch_hints(word, profile);
    if (type == "STARTER") return plain_hints(workflow::starter_names());
    if (type == "SCHEDULER") return plain_hints({"slurm", "none"});
    if (type == "STYLE") return plain_hints(jobfile::sweep_style_names);
    if (type == "SHELL") return plain_hints({"bash", "fish", "zsh"});
    if (type == "SETTING") return plain_hints(config::setting_names({"account", "partition", "qos", "time"}));
    if (type == "VALUE" && place.arguments.front().starts_with("defaults."))
        return plain_hints(site_values(place.arguments.front().substr(9), profile()));
    if (type == "CLUSTER") return plain_hints(config::load_config().names());
    return {};
}

std::string type_at(const Place& place) {
    if (place.option != nullptr) return place.option->get_type_name();
    // After `--` comes another program's line, and `download -j` has only a destination.
    if (place.is_past_dashes || (place.names_job && place.command->get_name() == "download")) return "FILE";
    const auto positionals = place.command->get_options([](const CLI::Option* one) { return one->get_positional(); });
    if (place.arguments.size() < positionals.size()) return positionals[place.arguments.size()]->get_type_name();
    return !positionals.empty() && positionals.back()->get_items_expected_max() > 1
               ? positionals.back()->get_type_name()
               : "";
}

}  // namespace

std::string complete(const CLI::App& app, const Strings& words) {
    Place place{&app};
    for (size_t i = 0; i + 1 < words.size(); ++i) take_word(place, words[i]);
    const std::string word = words.empty() ? "" : words.back();
    const bool is_flag = place.option == nullptr && !place.is_past_dashes && word.starts_with('-');
    const std::string flag = is_flag && word.starts_with("--") ? word.substr(0, word.find('=') + 1) : "";
    if (!flag.empty()) take_word(place, flag.substr(0, flag.size() - 1));

    const std::string type = is_flag && place.option == nullptr ? "" : type_at(place);
    Hints hints = is_flag && flag.empty() ? flag_hints(*place.command) : Hints{};
    for (const CLI::App* below : place.command->get_subcommands({})) {
        if (!is_flag && place.option == nullptr && place.arguments.empty())
            hints.push_back({below->get_name(), below->get_description()});
    }
    try {
        for (const Hint& hint : value_hints(type, word.substr(flag.size()), place))
            hints.push_back({flag + hint.value, hint.description});
    } catch (const Error&) {
        // With no cluster, or a fault in the profiles, there is just less to offer.
    }

    std::string answer = fmt::format("{}\t{}\n", type.starts_with("FILE") ? "files" : "words", printable(word));
    for (const Hint& hint : hints) {
        if (hint.value.starts_with(word) && printable(hint.value) == hint.value)
            answer += fmt::format("{}\t{}\n", hint.value, printable(hint.description));
    }
    return answer;
}

Strings words_so_far(std::string_view line) {
    Strings found(1);
    char quote = 0;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    for (size_t at = 0; at < line.size(); ++at) {
        const char c = line[at];
        if (c == '\\' && quote != '\'') {
            found.back() += line.substr(std::min(++at, line.size()), 1);
        } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
            quote = quote == 0 ? c : '\0';
        } else if (quote != 0 || (c != ' ' && c != '\t')) {
            found.back() += c;
        } else if (!found.back().empty()) {
            found.emplace_back();
        }
    }
    return {found.begin() + 1, found.end()};
}

}  // namespace jsub::cli
