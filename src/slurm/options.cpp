#include "jsub/slurm/options.hpp"

#include <fmt/format.h>

#include <map>

#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/ids.hpp"
#include "jsub/slurm/option_table.hpp"
#include "jsub/util/error.hpp"

namespace jsub::slurm {
namespace {

const OptionInfo* find_option(std::string_view name) {
    // sbatch takes these too, though its manual no longer says so.
    static const std::map<std::string_view, std::string_view> other_names = {
        {"tasks-per-node", "ntasks-per-node"}, {"tasks", "ntasks"}, {"cluster", "clusters"}, {"workdir", "chdir"}};
    if (other_names.contains(name)) name = other_names.at(name);
    for (const OptionInfo& info : option_table()) {
        if (info.name == name || (name.size() == 1 && info.letter == name.front())) return &info;
    }
    return nullptr;
}

// A name that is near none of sbatch's own may belong to a plugin of the site, so sbatch gets to judge it.
void check_unknown_name(std::string_view name) {
    static const std::map<std::string, std::string> usual_guesses = {
        {"memory", "mem"},     {"name", "job-name"},     {"queue", "partition"},
        {"walltime", "time"},  {"cpu", "cpus-per-task"}, {"cpus", "cpus-per-task"},
        {"timelimit", "time"}, {"time-limit", "time"},   {"log", "output"}};
    Strings names;
    for (const OptionInfo& info : option_table()) names.emplace_back(info.name);
    const auto guess = usual_guesses.find(to_lower(name));
    const Strings near = guess != usual_guesses.end() ? Strings{guess->second} : near_words(name, names);

    const bool well_formed =
        name.size() > 1 && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") == std::string_view::npos;
    if (near.empty() && well_formed) return;
    throw Error(Fault::usage, fmt::format("unknown sbatch option '{}'", name),
                near.empty() ? "Write one option as NAME=VALUE. Inside [...], put an item that has a comma in quotes."
                             : fmt::format("Did you mean '{}'?", near.front()));
}

const std::map<std::string_view, std::string> refused = {{"wrap", "Put the command in `entrypoint`."},
                                                         {"wait", "Use `jsub submit -f` or `jsub wait`."},
                                                         {"test-only", "Use `jsub check`."},
                                                         {"help", "Remove it."},
                                                         {"usage", "Remove it."},
                                                         {"version", "Remove it."}};

void check_not_refused(std::string_view name) {
    if (is_refused_option(name)) {
        throw Error(Fault::usage, fmt::format("the sbatch option '{}' cannot be used with jsub", name),
                    refused.at(name));
    }
}

void check_value(std::string_view name, std::string_view value) {
    if (value.find_first_of(std::string_view("\n\r\0", 3)) != std::string_view::npos) {
        throw Error(Fault::usage, fmt::format("the value of '{}' spans several lines", name), "Keep it on one line.");
    }
    const bool is_free_text =
        is_among(name, Strings{"comment", "job-name", "output", "error", "input", "chdir", "export", "extra"});
    if (!is_free_text && is_known_option(name) && contains(value, " -")) {
        throw Error(Fault::usage, fmt::format("'{}' is followed by another option: {}", name, value),
                    "Give each option an item of its own.");
    }
    if ((name == "time" || name == "time-min") && !parse_time_limit(value)) {
        throw Error(Fault::usage, fmt::format("'{}' is not a time limit", value),
                    "Write MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS, such as 90, 12:00:00 or 2-00.");
    }
    if (name == "array" && !parse_task_ranges(value)) {
        throw Error(Fault::usage, fmt::format("'{}' is not a list of array indexes", value),
                    "Write numbers and ranges, such as 0-9, 1,3,5 or 0-99%4.");
    }
}

std::optional<bool> parse_switch(std::string_view value) {
    if (is_among(to_lower(value), Strings{"true", "yes", "on"})) return true;
    if (is_among(to_lower(value), Strings{"false", "no", "off"})) return false;
    return std::nullopt;
}

bool same_or_exclusive(std::string_view a, std::string_view b) {
    const OptionInfo* first = find_option(a);
    const OptionInfo* second = find_option(b);
    return a == b || (first != nullptr && second != nullptr && !first->group.empty() && first->group == second->group);
}

}  // namespace

bool is_refused_option(std::string_view name) {
    return refused.contains(name);
}

bool is_vm_option(std::string_view name) {
    return is_among(name, Strings{"machine-type", "spot", "disk", "image"});
}

bool is_known_option(std::string_view name) {
    return find_option(name) != nullptr;
}

Option make_option(std::string_view name, std::optional<std::string_view> value) {
    name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
    const OptionInfo* info = find_option(name);
    if (info == nullptr && !is_vm_option(name)) check_unknown_name(name);
    Option option{std::string(info != nullptr ? info->name : name)};
    check_not_refused(option.name);

    const Takes takes = info != nullptr      ? info->takes
                        : name == "spot"     ? Takes::nothing
                        : is_vm_option(name) ? Takes::value
                                             : Takes::optional_value;
    if (!value && takes == Takes::value) {
        throw Error(Fault::usage, fmt::format("the sbatch option '{}' needs a value", option.name),
                    fmt::format("Write {}=VALUE.", option.name));
    }
    if (!value) return option;
    if (value->empty()) return {option.name, std::nullopt, true};

    if (const auto on = parse_switch(*value); on && (info != nullptr || name == "spot") && takes != Takes::value) {
        // Requeueing is on by default, so leaving the option out would not turn it off.
        if (option.name == "requeue" && !*on) return {"no-requeue"};
        return {option.name, std::nullopt, !*on};
    }
    if (takes == Takes::nothing) {
        throw Error(Fault::usage, fmt::format("the sbatch option '{}' takes no value", option.name),
                    fmt::format("Write just {}.", option.name));
    }
    check_value(option.name, *value);
    option.value = *value;
    return option;
}

Option parse_option(std::string_view text) {
    text = trim(text);
    if (text.starts_with("#SBATCH ")) text = trim(text.substr(8));
    size_t name_end = std::min(text.find_first_of("= \t"), text.size());
    const bool is_short = text.size() > 2 && text[0] == '-' && text[1] != '-';
    if (is_short && find_option(text.substr(1, name_end - 1)) == nullptr) name_end = 2;

    const std::string_view rest = trim(text.substr(name_end));
    if (rest.empty()) return make_option(text, std::nullopt);
    return make_option(text.substr(0, name_end), rest.starts_with('=') ? trim(rest.substr(1)) : rest);
}

void Options::set(const Option& option) {
    const auto replaced = std::ranges::find_if(options_, [&](const Option& old) {
        return old.name == option.name || (!option.removed && same_or_exclusive(old.name, option.name));
    });
    if (replaced == options_.end()) {
        options_.push_back(option);
        return;
    }
    *replaced = option;
    if (option.removed) return;
    const auto is_excluded = [&](const Option& old) { return same_or_exclusive(old.name, option.name); };
    options_.erase(std::remove_if(replaced + 1, options_.end(), is_excluded), options_.end());
}

void Options::set_all(const std::vector<Option>& options) {
    for (const Option& option : options) set(option);
}

bool Options::has(std::string_view name) const {
    return std::ranges::any_of(options_, [&](const Option& option) { return option.name == name && !option.removed; });
}

std::optional<std::string> Options::value(std::string_view name) const {
    const auto found = std::ranges::find(options_, name, &Option::name);
    return found != options_.end() ? found->value : std::nullopt;
}

std::vector<Option> Options::in_force() const {
    std::vector<Option> options = options_;
    std::erase_if(options, [](const Option& option) { return option.removed; });
    return options;
}

Strings Options::overriding_variables() const {
    Strings variables;
    for (const OptionInfo& info : option_table()) {
        const auto decides = [&](const Option& option) {
            return option.removed ? option.name == info.name : same_or_exclusive(option.name, info.name);
        };
        if (std::ranges::none_of(options_, decides)) continue;
        const std::string suffix = to_upper(replace_all(info.name, "-", "_"));
        variables.push_back(info.variable.empty() ? "SBATCH_" + suffix : std::string(info.variable));
        if (info.name == "clusters" || info.name == "hint") variables.push_back("SLURM_" + suffix);
    }
    return variables;
}

std::string directive(const Option& option) {
    if (!option.value) return "--" + option.name;
    if (option.value->find_first_of(" \t\v\f\"'\\#") == std::string::npos)
        return fmt::format("--{}={}", option.name, *option.value);
    return fmt::format("--{}=\"{}\"", option.name, replace_all(replace_all(*option.value, "\\", "\\\\"), "\"", "\\\""));
}

}  // namespace jsub::slurm
