#include "jsub/jobfile/commands.hpp"

#include <fmt/format.h>

#include "jsub/util/error.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::jobfile {
namespace {

bool awaits_more(const ShellScanner& scanner) {
    return !is_among(scanner.last_operator(), Strings{"", "&"});
}

}  // namespace

void CommandJoiner::add(std::string_view item) {
    for (const std::string_view line : records(item)) add_line(line);
}

bool CommandJoiner::is_whole() const {
    return scanner_.unclosed().empty() && !awaits_more(scanner_);
}

void CommandJoiner::add_line(std::string_view line) {
    if (scanner_.in_text() && scanner_.last_operator() != "\\") {
        command_.append("\n").append(scanner_.scan(line));
        return;
    }
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;

    const bool continues = line.starts_with('-') || awaits_more(scanner_);
    if (continues && command_.empty()) {
        throw Error(Fault::usage, fmt::format("'{}' starts with a dash, but no command stands above it", line),
                    "Put the command first, and its flags in the items after it.");
    }
    if (!continues && is_whole()) end_command();
    if (!command_.empty()) command_ += continues ? ' ' : '\n';
    command_ += scanner_.scan(line);
}

void CommandJoiner::end_command() {
    if (Strings names = scanner_.assigned_names(); !names.empty()) {
        names.erase(std::unique(names.begin(), names.end()), names.end());
        // `export A=$(false)` would hide the failure, and `export A=1 B=$A` would use the old A.
        const bool is_simple = names.size() == 1 && command_.find_first_of("(`") == std::string::npos;
        command_ = is_simple ? "export " + command_ : fmt::format("{} && export {}", command_, join(names, " "));
    }
    if (!command_.empty()) commands_.push_back(std::move(command_));
    command_.clear();
    scanner_ = {};
}

Strings CommandJoiner::finish() {
    if (!scanner_.unclosed().empty()) {
        throw Error(Fault::usage, fmt::format("this command's `{}` is never closed", scanner_.unclosed()),
                    "Close it, or put a backslash before a quote that is meant as text.");
    }
    if (!is_among(scanner_.last_operator(), Strings{"", ";", "&", "\\"})) {
        throw Error(Fault::usage,
                    fmt::format("this command ends in `{}`, but nothing follows it", scanner_.last_operator()),
                    "Finish the command, or remove the operator.");
    }
    end_command();
    return std::move(commands_);
}

}  // namespace jsub::jobfile
