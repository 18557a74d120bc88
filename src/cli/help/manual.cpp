#include "jsub/cli/help/manual.hpp"

#include <fmt/format.h>

#include <fstream>

#include "jsub/cli/help/help.hpp"
#include "jsub/util/error.hpp"

namespace jsub::cli {
namespace {

// A character of no width keeps a line from being read as a request.
std::string roff(std::string_view text) {
    std::string escaped(text);
    for (const auto& [plain, escape] :
         {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}, {"\n", "\n\\&"}}) {
        escaped = replace_all(escaped, plain, escape);
    }
    return "\\&" + escaped;
}

std::string page_name(const CLI::App& command) {
    return replace_all(full_name(command), " ", "-");
}

std::string format_page(const CLI::App& command) {
    std::string page =
        fmt::format(".TH {} 1 \"\" \"jsub {}\"\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}\n", to_upper(page_name(command)),
                    JSUB_VERSION, page_name(command), roff(command.get_description()), roff(usage_line(command)));
    for (const HelpGroup& group : help_groups(command)) {
        page += fmt::format(".SH {}\n", to_upper(group.title));
        for (const auto& [term, description] : group.lines)
            page += fmt::format(".TP\n\\fB{}\\fR\n{}\n", roff(trim(term)), roff(description));
    }
    Strings related;
    if (command.get_parent() != nullptr) related.push_back(page_name(*command.get_parent()) + "(1)");
    for (const CLI::App* below : command.get_subcommands({})) related.push_back(page_name(*below) + "(1)");
    return fmt::format("{}.SH EXAMPLES\n.nf\n{}\n.fi\n.SH SEE ALSO\n.ad l\n.nh\n{}\n", page,
                       roff(split(command.get_footer(), '\n', 2).back()), roff(join(related, ", ")));
}

}  // namespace

void write_manual(const CLI::App& command, const fs::path& folder) {
    fs::create_directories(folder);
    const fs::path path = folder / (page_name(command) + ".1");
    if (!(std::ofstream(path) << format_page(command) << std::flush)) throw_errno("cannot write " + path.string());
    for (const CLI::App* below : command.get_subcommands({})) write_manual(*below, folder);
}

}  // namespace jsub::cli
