#include "jsub/cli/terminal/watching.hpp"

#include <fmt/chrono.h>

#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

constexpr std::chrono::seconds first_interval{5};
constexpr std::chrono::seconds last_interval{60};

// A frame never passes the screen's height, so the cursor can always go back to its top.
std::string frame_of(std::string_view text, const std::string& footer, const Stream& stream) {
    auto lines = records(text);
    const size_t height = std::max<size_t>(stream.height(), 5) - 2;
    const size_t hidden = lines.size() > height ? lines.size() - height : 0;
    // The rows that matter most come last.
    if (hidden > 0) lines.erase(lines.begin() + 1, lines.begin() + 1 + static_cast<std::ptrdiff_t>(hidden));
    std::string frame;
    for (const std::string_view line : lines) frame.append(line) += "\x1b[K\n";
    const std::string more = hidden > 0 ? fmt::format("{} more above. ", hidden) : "";
    return frame + stream.styled(Style::dim, more + footer) + "\x1b[K\n\x1b[J";
}

}  // namespace

void watch(Terminal& terminal, const std::function<std::string()>& draw) {
    const Clock::time_point started = Clock::now();
    std::string text;
    for (size_t drawn = 0;;) {
        const auto interval = std::clamp(std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - started) / 30,
                                         first_interval, last_interval);
        std::string footer =
            fmt::format("{:%T}, and every {} s. Ctrl-C ends.", local_time(unix_time()), interval.count());
        const std::string before = text;
        try {
            text = draw();
        } catch (const Error& error) {
            if (drawn == 0 || !error.is_outage()) throw;
            footer = printable(fmt::format("Out of date: {}.", error.what()));
        }
        if (terminal.out().is_terminal()) {
            const std::string frame = frame_of(text, footer, terminal.out());
            // With wrapping off, each line is one row of the screen.
            terminal.print(
                fmt::format("\x1b[?7l{}{}\x1b[?7h", drawn > 0 ? fmt::format("\r\x1b[{}A", drawn) : "", frame));
            drawn = std::ranges::count(frame, '\n');
        } else if (drawn++ == 0 || text != before) {
            terminal.print(text + '\n');
        }
        pause_for(interval);
    }
}

}  // namespace jsub::cli
