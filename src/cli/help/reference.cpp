#include "jsub/cli/help/reference.hpp"

#include <fmt/format.h>

#include "jsub/cli/help/help.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

// Outside backticks, `*` and `_` might start emphasis. In a table, `|` ends a cell even inside them.
std::string table_cell(std::string_view text) {
    std::string escaped;
    bool in_code = false;
    for (const char c : text) {
        in_code = in_code != (c == '`');
        if (c == '|' || (!in_code && (c == '*' || c == '_'))) escaped += '\\';
        escaped += c;
    }
    return escaped;
}

std::string format_groups_as_table(const std::vector<HelpGroup>& groups) {
    std::string rows;
    for (const HelpGroup& group : groups) {
        for (const auto& [term, description] : group.lines)
            rows += fmt::format("| {} | {} |\n", table_cell(fmt::format("`{}`", trim(term))), table_cell(description));
    }
    return rows.empty() ? "" : "\n| Argument | Meaning |\n|---|---|\n" + rows;
}

std::string format_entry(const CLI::App& command) {
    std::vector<HelpGroup> groups = help_groups(command);
    std::erase_if(groups, [](const HelpGroup& group) { return group.title == common_options; });
    const bool has_json = command.get_option_no_throw("--json") != nullptr;
    const std::string examples = replace_all(command.get_footer(), "\n  ", "\n");
    std::string text =
        fmt::format("\n## {}\n\n{}.{}\n\n`{}`\n{}\n```text\n{}\n```\n", full_name(command),
                    table_cell(command.get_description()), has_json ? " It takes `--json`." : "", usage_line(command),
                    format_groups_as_table(groups), split(examples, '\n', 2).back());
    for (const CLI::App* below : command.get_subcommands({})) text += format_entry(*below);
    return text;
}

}  // namespace

std::string format_reference(const CLI::App& app) {
    std::string text =
        "# Command reference\n\n"
        "<!-- Generated from the help: `build/dev/jsub --print-reference >docs/reference.md` -->\n\n"
        "Every command takes `-C NAME` to choose a cluster, `-v` to show its steps, and `--help`.\n"
        "[Using the commands](commands.md) explains job ids, paths and completion.\n";
    for (const CLI::App* command : app.get_subcommands({})) text += format_entry(*command);
    return text;
}

}  // namespace jsub::cli
