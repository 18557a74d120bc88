#include "jsub/cli/help/help.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

constexpr size_t help_width = 80;

std::string option_term(const CLI::Option& option) {
    if (!option.nonpositional()) return option.get_name(true);
    Strings names;
    for (const std::string& letter : option.get_snames()) names.push_back('-' + letter);
    for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
    const std::string value = option.get_items_expected_max() > 0 ? ' ' + option.get_type_name() : "";
    return (option.get_snames().empty() ? "    " : "") + join(names, ", ") + value;
}

std::string two_columns(const std::string& term, size_t width, const std::string& description) {
    const std::string wrapped = wrap_lines(description, help_width - width - 4);
    return fmt::format("  {:{}}  {}\n", term, width, replace_all(wrapped, "\n", '\n' + std::string(width + 4, ' ')));
}

std::string format_overview(const std::vector<HelpGroup>& groups) {
    std::string text = "\n";
    for (const HelpGroup& group : groups) {
        Strings names;
        for (const auto& line : group.lines) names.push_back(line.first);
        if (group.title != "Options") text += two_columns(group.title + ':', 13, join(names, ", "));
    }
    return text;
}

std::string format_groups(const std::vector<HelpGroup>& groups) {
    size_t width = 0;
    for (const HelpGroup& group : groups) {
        for (const auto& line : group.lines) width = std::max(width, line.first.size());
    }
    std::string text;
    for (const HelpGroup& group : groups) {
        text += fmt::format("\n{}:\n", group.title);
        for (const auto& [term, description] : group.lines) text += two_columns(term, width, description);
    }
    return text;
}

}  // namespace

std::string full_name(const CLI::App& command) {
    return command.get_parent() == nullptr ? command.get_name()
                                           : full_name(*command.get_parent()) + ' ' + command.get_name();
}

std::string usage_line(const CLI::App& command) {
    std::string usage = full_name(command);
    if (!command.get_subcommands({}).empty()) usage += " COMMAND";
    usage += " [OPTIONS]";
    for (const CLI::Option* option :
         command.get_options([](const CLI::Option* one) { return one->get_positional(); })) {
        const std::string name = option->get_name(true);
        usage += ' ' + (option->get_required() ? name : '[' + name + ']') +
                 (option->get_items_expected_max() > 1 ? "..." : "");
    }
    return usage + (passes_words_on(command.get_name()) ? " [-- WORD...]" : "");
}

std::vector<HelpGroup> help_groups(const CLI::App& command) {
    std::vector<HelpGroup> groups;
    const auto add = [&](const std::string& title, const std::string& term, const std::string& description) {
        if (title.empty()) return;
        const auto group = std::ranges::find(groups, title, &HelpGroup::title);
        (group != groups.end() ? *group : groups.emplace_back(HelpGroup{title, {}}))
            .lines.emplace_back(term, description);
    };
    for (const CLI::App* below : command.get_subcommands({}))
        add(below->get_group(), below->get_name(), below->get_description());
    for (const CLI::Option* option : command.get_options())
        add(option->get_positional() ? "Arguments" : option->get_group(), option_term(*option),
            option->get_description());
    std::stable_partition(groups.begin(), groups.end(),
                          [](const HelpGroup& group) { return group.title != common_options; });
    return groups;
}

std::string format_help(const CLI::App& command) {
    const std::vector<HelpGroup> groups = help_groups(command);
    return fmt::format("{}\n\nUsage: {}\n{}\n{}\n", command.get_description(), usage_line(command),
                       command.get_parent() == nullptr ? format_overview(groups) : format_groups(groups),
                       command.get_footer());
}

}  // namespace jsub::cli
