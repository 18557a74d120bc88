#pragma once

#include <map>
#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/follow.hpp"

namespace jsub::cli {

/// Prints logs as they are. Where there are several tasks, each line starts with its task's id.
class LogPrinter {
public:
    /// With `aside`, all goes to stderr, which leaves stdout to JSON.
    LogPrinter(Terminal& terminal, const std::vector<job::Job>& jobs, bool aside);

    void print(const ops::Log& log, std::string_view bytes);

    /// Prints last lines that have no line end.
    void flush();

private:
    void write(const ops::Log& log, std::string_view bytes);

    struct Unfinished {
        ops::Log log;
        std::string line;
    };
    Terminal& terminal_;
    bool labelled_;
    bool all_to_stderr_;
    std::map<std::string, Unfinished> unfinished_;
};

/// Waits for the jobs to end, and says on stderr how each fares. Ctrl-C only detaches.
std::vector<job::Job> follow(Context& context, backend::Cluster& cluster, ops::Status status, bool show_logs);

/// For a job that ended before it could be entered: shows its log on stderr, says why, and gives its status.
int report_early_end(Context& context, backend::Cluster& cluster, const std::string& id);

/// The exit status of the first job that did not complete, or 0.
int exit_status_of(const std::vector<job::Job>& jobs);

}  // namespace jsub::cli
