#pragma once

#include <string>
#include <string_view>

#include "jsub/jobfile/shell_scanner.hpp"
#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// Joins the items of a list of shell lines into whole commands. Faults are usage Errors.
class CommandJoiner {
public:
    /// Takes the next item, which may have several lines.
    void add(std::string_view item);

    /// Whether the last command is whole so far.
    [[nodiscard]] bool is_whole() const;

    Strings finish();

private:
    void add_line(std::string_view line);
    void end_command();

    Strings commands_;
    std::string command_;
    ShellScanner scanner_;
};

}  // namespace jsub::jobfile
