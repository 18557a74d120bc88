#include "jsub/jobfile/arguments.hpp"

#include <fmt/format.h>

#include <functional>

#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/jobfile/shell_scanner.hpp"
#include "jsub/util/error.hpp"

namespace jsub::jobfile {
namespace {

// What people put around their program, to prepare for it or to keep its output.
bool is_utility(const SimpleCommand& command) {
    static const Strings names = {
        "",     ".",   ":",      "[",      "[[",     "awk",        "cat",      "cd",     "chmod", "cp",    "cut",
        "date", "df",  "du",     "echo",   "exit",   "export",     "find",     "grep",   "gzip",  "head",  "hostname",
        "ln",   "ls",  "mkdir",  "module", "mv",     "nvidia-smi", "printenv", "printf", "pwd",   "rm",    "rsync",
        "sed",  "set", "sleep",  "sort",   "source", "tail",       "tar",      "tee",    "test",  "touch", "tr",
        "true", "ts",  "ulimit", "uniq",   "wait",   "wc",         "zcat",     "zip"};
    return is_among(command.program(), names);
}

bool has_program(const std::string& text) {
    return !std::ranges::all_of(outline_shell(text).commands, is_utility);
}

// `sh -c TEXT` would take the first argument for its own name, and pass on none.
bool swallows_arguments(const SimpleCommand& command) {
    const Strings words = command.program_words();
    return is_shell_name(command.program()) && words.size() > 2 &&
           is_among(words[words.size() - 2], Strings{"-c", "-lc"});
}

std::optional<SimpleCommand> find_receiver(const Strings& commands) {
    ShellScanner scanner;
    for (const std::string_view line : records(commands.back())) scanner.scan(line);
    std::vector<SimpleCommand> stages = outline_shell(commands.back()).commands;
    if (!scanner.takes_arguments() || stages.empty() || stages.back().is_nested) return std::nullopt;

    const size_t last = stages.back().pipeline;
    std::erase_if(stages, [&](const SimpleCommand& stage) { return stage.is_nested || stage.pipeline != last; });
    const auto programs = std::ranges::count_if(stages, std::not_fn(is_utility));
    if (programs > 1 || (programs == 0 && std::ranges::any_of(commands, has_program))) return std::nullopt;

    const SimpleCommand& receiver = programs == 0 ? stages.front() : *std::ranges::find_if_not(stages, is_utility);
    const bool only_assigns = receiver.program().empty() || receiver.program() == "export";
    if (only_assigns || receiver.is_fallback || swallows_arguments(receiver)) return std::nullopt;
    return receiver;
}

}  // namespace

bool reads_arguments(const Strings& commands, bool any) {
    for (const SimpleCommand& command : outline_shell(join(commands, "\n")).commands) {
        if (command.is_in_function) continue;
        for (const std::string& word : command.words) {
            const std::string live = replace_all(unquoted_part(word, true), "${", "$");
            for (const char name : std::string_view(any ? "@*123456789" : "@*")) {
                if (contains(live, std::string{'$', name})) return true;
            }
        }
    }
    return false;
}

void insert_arguments(Strings& commands, const std::string& words, const std::string& what) {
    const auto receiver = find_receiver(commands);
    if (!receiver) {
        throw Error(Fault::usage, "the entrypoint's last command cannot take arguments: " + commands.back(),
                    fmt::format("Write \"$@\" in the entrypoint, after the program that should get {}.", what));
    }
    commands.back().insert(receiver->end, ' ' + words);
}

}  // namespace jsub::jobfile
