#include "jsub/cli/following.hpp"

#include <fmt/format.h>

#include "jsub/cli/explaining.hpp"
#include "jsub/cli/job_view.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

// A progress bar may never end its line.
constexpr size_t longest_held_line = 1 << 16;

}  // namespace

LogPrinter::LogPrinter(Terminal& terminal, const std::vector<workflow::Job>& jobs, bool aside)
    : terminal_(terminal), labelled_(jobs.size() > 1 || jobs.front().tasks.size() > 1), aside_(aside) {}

void LogPrinter::write(const workflow::Log& log, std::string_view bytes) {
    const bool to_stderr = aside_ || log.is_error_stream;
    std::string labelled;
    if (labelled_) {
        const std::string label =
            (to_stderr ? terminal_.err() : terminal_.out()).styled(Style::dim, printable(log.label) + " | ");
        for (const std::string_view line : records(bytes)) labelled.append(label).append(line) += '\n';
        bytes = labelled;
    }
    if (to_stderr) {
        terminal_.print_aside(bytes);
    } else {
        terminal_.print(bytes);
    }
}

void LogPrinter::print(const workflow::Log& log, std::string_view bytes) {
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

std::vector<workflow::Job> follow(Context& context, workflow::Cluster& cluster, workflow::Status status,
                                  bool show_logs) {
    Terminal& terminal = context.terminal;
    Strings ids;
    for (const workflow::Job& job : status.jobs) ids.push_back(job.id);

    LogPrinter printer(terminal, status.jobs, context.json || context.logs_aside);
    std::map<std::string, std::string> last_told;
    workflow::Follower follower;
    if (show_logs)
        follower.on_log = [&](const workflow::Log& log, std::string_view bytes) { printer.print(log, bytes); };
    follower.on_status = [&](const std::vector<workflow::Job>& jobs) {
        for (const workflow::Job& job : jobs) {
            const workflow::Task& task = job.summary();
            const std::string state = describe_state(task, terminal.err());
            const bool waits = task.state == "PENDING" && !task.reason.empty();
            if (waits && std::exchange(last_told[job.id], state) != state)
                terminal.note(
                    fmt::format("Job {} is {}: {}.", job.id, state, slurm::explain_reason(task.reason).words));
        }
    };
    try {
        std::vector<workflow::Job> jobs = workflow::follow_jobs(cluster, std::move(status), follower);
        printer.flush();
        for (const workflow::Job& job : jobs) {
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

int report_early_end(Context& context, workflow::Cluster& cluster, const std::string& id) {
    context.logs_aside = true;
    return exit_status_of(follow(context, cluster, workflow::find_jobs(cluster, {id}), true));
}

int exit_status_of(const std::vector<workflow::Job>& jobs) {
    const auto failed = std::ranges::find_if(jobs, [](const workflow::Job& job) { return job.exit_status() != 0; });
    return failed != jobs.end() ? failed->exit_status() : 0;
}

}  // namespace jsub::cli
