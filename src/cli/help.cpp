#include "jsub/cli/help.hpp"

#include <fmt/format.h>

#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct HelpLine {
    std::string group;
    std::string term;
    std::string description;
};

std::string option_term(const CLI::Option& option) {
    if (!option.nonpositional()) return option.get_name(true);
    Strings names;
    for (const std::string& letter : option.get_snames()) names.push_back('-' + letter);
    for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
    const std::string value = option.get_items_expected_max() > 0 ? ' ' + option.get_type_name() : "";
    return (option.get_snames().empty() ? "    " : "") + join(names, ", ") + value;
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
    return usage;
}

}  // namespace

std::string full_name(const CLI::App& command) {
    return command.get_parent() == nullptr ? command.get_name()
                                           : full_name(*command.get_parent()) + ' ' + command.get_name();
}

std::string format_help(const CLI::App& command) {
    std::vector<HelpLine> lines;
    for (const CLI::App* below : command.get_subcommands({}))
        lines.push_back({below->get_group(), below->get_name(), below->get_description()});
    for (const CLI::Option* option : command.get_options()) {
        lines.push_back({option->get_positional() ? "Arguments" : option->get_group(), option_term(*option),
                         option->get_description()});
    }
    std::erase_if(lines, [](const HelpLine& line) { return line.group.empty(); });
    std::stable_partition(lines.begin(), lines.end(),
                          [](const HelpLine& line) { return line.group != "Common options"; });

    Strings groups;
    size_t width = 0;
    for (const HelpLine& line : lines) {
        if (!is_among(line.group, groups)) groups.push_back(line.group);
        width = std::max(width, line.term.size());
    }
    std::string help = fmt::format("{}\n\nUsage: {}\n", command.get_description(), usage_line(command));
    for (const std::string& group : groups) {
        help += fmt::format("\n{}:\n", group);
        for (const HelpLine& line : lines) {
            if (line.group == group) help += fmt::format("  {:{}}  {}\n", line.term, width, line.description);
        }
    }
    return fmt::format("{}\n{}\n", help, command.get_footer());
}

}  // namespace jsub::cli
