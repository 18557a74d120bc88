#pragma once

#include <map>
#include <string>
#include <vector>

#include "jsub/cli/command.hpp"
#include "jsub/workflow/follow.hpp"

namespace jsub::cli {

/// Prints logs as they are. Where there are several tasks, each line starts with its task's id.
class LogPrinter {
public:
    /// With `aside`, all goes to stderr, which leaves stdout to JSON.
    LogPrinter(Terminal& terminal, const std::vector<workflow::Job>& jobs, bool aside);

    void print(const workflow::Log& log, std::string_view bytes);

    /// Prints last lines that have no line end.
    void flush();

private:
    void write(const workflow::Log& log, std::string_view bytes);

    struct Unfinished {
        workflow::Log log;
        std::string line;
    };
    Terminal& terminal_;
    bool labelled_;
    bool aside_;
    std::map<std::string, Unfinished> unfinished_;
};

/// Waits for the jobs to end, and says on stderr how each fares. Ctrl-C only detaches.
std::vector<workflow::Job> follow(Context& context, workflow::Cluster& cluster, workflow::Status status,
                                  bool show_logs);

/// For a job that ended before it could be entered: shows its log on stderr, says why, and gives its status.
int report_early_end(Context& context, workflow::Cluster& cluster, const std::string& id);

/// The exit status of the first job that did not complete, or 0.
int exit_status_of(const std::vector<workflow::Job>& jobs);

}  // namespace jsub::cli
