#include "jsub/plan/pipelines.hpp"

#include <map>

#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/util/text.hpp"

namespace jsub::plan {
namespace {

// An `||` would turn off `set -e` in the stage, and a helper would be missing where a function is exported.
// job/items.sh takes these out again for its messages.
constexpr std::string_view stage_opener = " ( trap : TERM; trap '[ $? != 141 ] || exit 0' EXIT; ( ";
constexpr std::string_view stage_closer = " ) ) ";

bool reads_to_the_end(const jobfile::Stage& stage) {
    static const Strings programs = {"cat", "cut", "gzip", "sort", "tail", "tee", "tr", "ts", "uniq", "wc"};
    return is_among(stage.reader.program(), programs);
}

}  // namespace

std::string forgiving_sigpipe(const std::string& command) {
    // A command that looks at the statuses itself must see the real ones.
    if (!contains(command, "|") || contains(command, "PIPESTATUS")) return command;
    std::map<size_t, std::string> insertions;
    for (const std::vector<jobfile::Stage>& stages : jobfile::outline_shell(command).pipelines) {
        const auto last = std::find_if_not(stages.rbegin(), stages.rend(), reads_to_the_end).base();
        for (auto stage = stages.begin(); stage != last; ++stage) {
            insertions[stage->start] += stage_opener;
            insertions[stage->end] += stage_closer;
        }
    }
    std::string result;
    size_t done = 0;
    for (const auto& [offset, text] : insertions) {
        result.append(command, done, offset - done).append(text);
        done = offset;
    }
    return result.append(command, done);
}

}  // namespace jsub::plan
