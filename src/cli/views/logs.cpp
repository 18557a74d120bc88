#include "jsub/cli/views/logs.hpp"

#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

// A progress bar may never end its line.
constexpr size_t longest_unfinished_line = 1 << 16;

}  // namespace

LogPrinter::LogPrinter(Terminal& terminal, const std::vector<job::Job>& jobs, bool all_to_stderr)
    : terminal_(terminal), labelled_(jobs.size() > 1 || jobs.front().tasks.size() > 1), all_to_stderr_(all_to_stderr) {}

void LogPrinter::write(const ops::Log& log, std::string_view bytes) {
    const bool to_stderr = all_to_stderr_ || log.is_error_stream;
    std::string labelled;
    if (labelled_) {
        const std::string label =
            (to_stderr ? terminal_.err() : terminal_.out()).styled(Style::dim, printable(log.label) + " | ");
        for (const std::string_view line : records(bytes)) labelled.append(label).append(line) += '\n';
        bytes = labelled;
    }
    if (to_stderr) {
        terminal_.print_to_stderr(bytes);
    } else {
        terminal_.print(bytes);
    }
}

void LogPrinter::print(const ops::Log& log, std::string_view bytes) {
    if (!labelled_) {
        write(log, bytes);
        return;
    }
    std::string& unfinished = unfinished_.try_emplace(log.path, Unfinished{log, {}}).first->second.line;
    unfinished += bytes;
    size_t whole = unfinished.rfind('\n') + 1;
    const bool is_progress_bar = unfinished.find('\r', whole) != std::string::npos && !unfinished.ends_with('\r');
    if (is_progress_bar || unfinished.size() - whole > longest_unfinished_line) whole = unfinished.size();
    write(log, std::string_view(unfinished).substr(0, whole));
    unfinished.erase(0, whole);
}

void LogPrinter::flush() {
    for (const auto& [path, rest] : std::exchange(unfinished_, {})) write(rest.log, rest.line);
}

}  // namespace jsub::cli
