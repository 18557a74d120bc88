#include "jsub/cli/views/difference.hpp"

#include "jsub/util/display.hpp"

namespace jsub::cli {

std::string format_difference(const ops::Difference& difference, const Stream& stream) {
    std::string text;
    const auto add = [&](std::string_view line) {
        const Style style = line.starts_with("diff ") ? Style::bold
                            : line.starts_with('-')   ? Style::red
                            : line.starts_with('+')   ? Style::green
                                                      : Style::plain;
        text.append(stream.is_terminal() ? stream.styled(style, printable_lines(line)) : std::string(line)) += '\n';
    };
    for (const std::string& fact : difference.before) add("- " + printable(fact));
    for (const std::string& fact : difference.after) add("+ " + printable(fact));
    for (const std::string_view line : records(difference.patch)) add(line);
    return text;
}

}  // namespace jsub::cli
