#pragma once

#include <optional>

#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// A program or builtin with its arguments, as typed.
struct SimpleCommand {
    Strings words = {};
    /// The offset of its first word or redirection, and that after its last.
    size_t start = 0;
    size_t end = 0;
    /// Commands of one pipeline have the same number.
    size_t pipeline = 0;
    /// It stands inside brackets, a loop, a condition or a function.
    bool is_nested = false;
    bool is_in_function = false;
    /// It runs only if the command before it has failed.
    bool is_fallback = false;
    /// It follows a `|`, or starts a `>( )`.
    bool reads_output = false;
    /// A `&` follows it.
    bool is_in_background = false;
    bool has_here_document = false;

    /// The words from the program on, without quotes. Assignments and wrappers such as `time` are left out.
    [[nodiscard]] Strings program_words() const;
    /// The program's name without its folder. Empty if the command only assigns.
    [[nodiscard]] std::string program() const;
    /// The words after `sh -c`, wherever that stands in the command. The first is the shell text.
    [[nodiscard]] Strings inline_shell_words() const;
};

/// A part of a pipeline, whose output goes into the next.
struct Stage {
    size_t start = 0;
    /// The offset of its `|`.
    size_t end = 0;
    /// The command that reads its output. It has no words if that is a loop, a group or the like.
    SimpleCommand reader = {};
};

struct ShellOutline {
    std::vector<SimpleCommand> commands;
    /// For each pipeline, all its stages but the last.
    std::vector<std::vector<Stage>> pipelines;
};

/// The commands of some shell text, at any depth, in the order in which they end.
ShellOutline outline_shell(std::string_view text);

/// Whether the text starts `program`: also as `python -m PROGRAM`, through `sh -c` or a wrapper such as `uv run`,
/// or by way of a variable.
bool runs_program(std::string_view text, std::string_view program);

bool is_shell_name(std::string_view program);

/// The parts of a word that stand outside quotes. With `keep_double`, those in double quotes count too.
std::string unquoted_part(std::string_view word, bool keep_double = false);

}  // namespace jsub::jobfile
