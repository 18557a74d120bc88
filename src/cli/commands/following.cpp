#include "jsub/cli/commands/following.hpp"

#include <fmt/format.h>

#include "jsub/cli/views/explanation.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/slurm/reasons.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

// A progress bar may never end its line.
constexpr size_t longest_held_line = 1 << 16;

}  // namespace

LogPrinter::LogPrinter(Terminal& terminal, const std::vector<job::Job>& jobs, bool aside)
    : terminal_(terminal), labelled_(jobs.size() > 1 || jobs.front().tasks.size() > 1), all_to_stderr_(aside) {}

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
    std::string& held = unfinished_.try_emplace(log.path, Unfinished{log, {}}).first->second.line;
    held += bytes;
    size_t whole = held.rfind('\n') + 1;
    const bool is_progress_bar = held.find('\r', whole) != std::string::npos && !held.ends_with('\r');
    if (is_progress_bar || held.size() - whole > longest_held_line) whole = held.size();
    write(log, std::string_view(held).substr(0, whole));
    held.erase(0, whole);
}

void LogPrinter::flush() {
    for (const auto& [path, rest] : std::exchange(unfinished_, {})) write(rest.log, rest.line);
}

std::vector<job::Job> follow(Context& context, backend::Cluster& cluster, ops::Status status, bool show_logs) {
    Terminal& terminal = context.terminal;
    Strings ids;
    for (const job::Job& job : status.jobs) ids.push_back(job.id);

    LogPrinter printer(terminal, status.jobs, context.json || context.logs_to_stderr);
    std::map<std::string, std::string> last_told;
    ops::Follower follower;
    if (show_logs) follower.on_log = [&](const ops::Log& log, std::string_view bytes) { printer.print(log, bytes); };
    follower.on_status = [&](const std::vector<job::Job>& jobs) {
        for (const job::Job& job : jobs) {
            const job::Task& task = job.summary();
            const std::string state = describe_state(task, terminal.err());
            const bool waits = task.state == "PENDING" && !task.reason.empty();
            if (waits && std::exchange(last_told[job.id], state) != state)
                terminal.note(
                    fmt::format("Job {} is {}: {}.", job.id, state, slurm::explain_reason(task.reason).words));
        }
    };
    try {
        std::vector<job::Job> jobs = ops::follow_jobs(cluster, std::move(status), follower);
        printer.flush();
        for (const job::Job& job : jobs) {
            terminal.note(fmt::format("Job {} ended: {}.", job.id, describe_state(job.summary(), terminal.err())));
            if (show_logs) note_diagnosis(context, cluster, job);
        }
        return jobs;
    } catch (const Error& error) {
        if (error.fault() != Fault::interrupted) throw;
        terminal.note(
            fmt::format("\nDetached; the job goes on. `jsub logs -f {0}` follows it, and `jsub cancel {0}` stops it.",
                        join(ids, " ")));
        throw;
    }
}

int report_early_end(Context& context, backend::Cluster& cluster, const std::string& id) {
    context.logs_to_stderr = true;
    return exit_status_of(follow(context, cluster, ops::find_jobs(cluster, {id}), true));
}

int exit_status_of(const std::vector<job::Job>& jobs) {
    const auto failed = std::ranges::find_if(jobs, [](const job::Job& job) { return job.exit_status() != 0; });
    return failed != jobs.end() ? failed->exit_status() : 0;
}

}  // namespace jsub::cli
