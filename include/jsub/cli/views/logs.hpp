#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/follow.hpp"

namespace jsub::cli {

/// Prints logs as they are. Where there are several tasks, each line starts with its task's id.
class LogPrinter {
public:
    /// With `all_to_stderr`, all goes to stderr, which leaves stdout to JSON.
    LogPrinter(Terminal& terminal, const std::vector<job::Job>& jobs, bool all_to_stderr);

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

}  // namespace jsub::cli
