#include "jsub/cli/views/explanation.hpp"

#include <fmt/format.h>

#include "jsub/cli/terminal/table.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

std::string command_line(const std::string& command, const Stream& stream) {
    return command.empty() ? "" : fmt::format("\nNext: {}\n", stream.styled(Style::bold, printable(command)));
}

std::string wrapped(const std::string& text, const Stream& stream) {
    return wrap_lines(printable(text), stream.width().value_or(SIZE_MAX));
}

std::string format_waiting(const diagnosis::Waiting& waiting, std::int64_t now, const Stream& stream) {
    const slurm::Outlook outlook = waiting.reason.outlook;
    const Cell verdict = outlook == slurm::Outlook::later   ? Cell{"It will start later", Style::green}
                         : outlook == slurm::Outlook::never ? Cell{"It will never start", Style::red}
                                                            : Cell{"It will not start by itself", Style::yellow};
    const std::string reason =
        wrapped(verdict.text + ": " + waiting.reason.words + '.', stream).substr(verdict.text.size());
    std::vector<Row> rows;
    const auto add = [&](const char* label, const std::string& text) { rows.push_back({{label, Style::dim}, {text}}); };
    if (waiting.start != 0) add("Start", format_future(waiting.start, now) + ", by Slurm's estimate");
    if (waiting.place != 0)
        add("Place", fmt::format("{} of {} that compete for partition {}", waiting.place, waiting.competitors + 1,
                                 waiting.partition));
    Strings factors;
    for (const auto& [name, points] : waiting.factors) factors.push_back(fmt::format("{} {}", name, points));
    if (waiting.priority)
        add("Priority", std::to_string(*waiting.priority) + (factors.empty() ? "" : ": " + join(factors, ", ")));
    if (!waiting.fair_share.empty())
        add("Fair share", fmt::format("{} of 1, in account {}; it falls as you use more",
                                      waiting.fair_share.substr(0, 4), waiting.account));
    return fmt::format("{}{}\n{}{}{}", stream.styled(verdict.style, verdict.text), reason, rows.empty() ? "" : "\n",
                       format_table({{}, {"", Column::Kind::elastic}}, rows, stream),
                       command_line(waiting.reason.command, stream));
}

}  // namespace

std::string format_explanation(const ops::Explanation& explanation, const Stream& stream) {
    if (explanation.waiting) return format_waiting(*explanation.waiting, explanation.now, stream);
    if (!explanation.failure) return "";
    const diagnosis::Diagnosis& failure = *explanation.failure;
    std::string text = wrapped(failure.explanation, stream) + (failure.lines.empty() ? "\n" : "\n\n");
    for (const std::string& line : failure.lines) text += stream.styled(Style::dim, "  | ") + line + '\n';
    return text + command_line(failure.command, stream);
}

}  // namespace jsub::cli
