#include "jsub/plan/pipelines.hpp"

#include <map>
#include <set>

#include "jsub/jobfile/shell_outline.hpp"

namespace jsub::plan {
namespace {

// An `||` would turn off `set -e` in the stage, and a helper would be missing where a function is exported.
// Inside `$( )`, bash 5.2 loses a `;` that follows a here-document. job/items.sh takes all of these out again for its
// messages.
constexpr std::string_view stage_opener = " ( trap : TERM && trap '[ $? != 141 ] || exit 0' EXIT && ( ";
constexpr std::string_view stage_closer = " ) ) ";
constexpr std::string_view filter_opener = " ( trap '' TERM && ";
constexpr std::string_view filter_closer = " || exit )";

// Text to add, by offset.
using Insertions = std::map<size_t, std::string>;

bool reads_to_the_end(const jobfile::SimpleCommand& command) {
    static const Strings programs = {"cat", "cut", "gzip", "sort", "tail", "tee", "tr", "ts", "uniq", "wc"};
    return is_among(command.program(), programs);
}

// After a `|`, `time` is a program, which in a subshell would become the keyword.
bool is_timed_reader(const jobfile::SimpleCommand& command) {
    return command.reads_output && command.words.front() == "time";
}

bool starts_programs(const jobfile::SimpleCommand& command) {
    return std::ranges::any_of(
        command.words, [](const std::string& word) { return word.ends_with("xargs") || contains(word, "system("); });
}

bool is_filter(const jobfile::SimpleCommand& command) {
    static const Strings may_stop_early = {"awk", "egrep", "gawk", "grep", "jq", "rg", "sed"};
    return command.reads_output && !command.has_here_document && !is_timed_reader(command) &&
           !starts_programs(command) && (reads_to_the_end(command) || is_among(command.program(), may_stop_early));
}

// The offsets of the stages that must not go into a subshell. It would have no jobs or traps to list.
std::set<size_t> find_fixed_stages(const jobfile::ShellOutline& outline) {
    std::set<size_t> starts;
    for (const jobfile::SimpleCommand& command : outline.commands) {
        if (is_among(command.program(), Strings{"jobs", "trap"}) || is_timed_reader(command))
            starts.insert(command.start);
    }
    return starts;
}

void forgive_sigpipe(const std::vector<jobfile::Stage>& stages, const std::set<size_t>& fixed, Insertions& insertions) {
    const auto last = std::find_if_not(stages.rbegin(), stages.rend(), [](const jobfile::Stage& stage) {
                          return reads_to_the_end(stage.reader);
                      }).base();
    for (auto stage = stages.begin(); stage != last; ++stage) {
        if (fixed.contains(stage->start)) continue;
        insertions[stage->start] += stage_opener;
        insertions[stage->end] += stage_closer;
    }
}

std::string inserted(const std::string& item, const Insertions& insertions) {
    std::string result;
    size_t done = 0;
    for (const auto& [offset, text] : insertions) {
        result.append(item, done, offset - done).append(text);
        done = offset;
    }
    return result.append(item, done);
}

std::string guarded(const std::string& item, bool job_kills) {
    if (!contains(item, "|") && !contains(item, ">(")) return item;
    const jobfile::ShellOutline outline = jobfile::outline_shell(item);
    Insertions insertions;
    if (!contains(item, "PIPESTATUS")) {
        const std::set<size_t> fixed = find_fixed_stages(outline);
        for (const std::vector<jobfile::Stage>& stages : outline.pipelines) forgive_sigpipe(stages, fixed, insertions);
    }
    for (const jobfile::SimpleCommand& command : outline.commands) {
        // `kill $!` ends a pipeline by its last part.
        if (!is_filter(command) || (command.is_in_background && job_kills)) continue;
        insertions[command.start] += filter_opener;
        insertions[command.end].insert(0, filter_closer);
    }
    return inserted(item, insertions);
}

}  // namespace

Strings with_guarded_pipelines(Strings items) {
    const bool job_kills = std::ranges::any_of(items, [](const std::string& item) { return contains(item, "kill "); });
    for (std::string& item : items) item = guarded(item, job_kills);
    return items;
}

}  // namespace jsub::plan
