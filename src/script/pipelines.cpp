#include "jsub/script/pipelines.hpp"

#include <map>

#include "jsub/jobfile/shell_outline.hpp"

namespace jsub::script {

std::string forgiving_sigpipe(const std::string& command) {
    if (!contains(command, "|") || contains(command, "PIPESTATUS") || contains(command, "pipefail")) return command;
    std::map<size_t, std::string> insertions;
    for (const auto& [end, negation] : jobfile::outline_shell(command).pipelines) {
        if (negation) insertions[*negation] += " {";
        insertions[end] += negation ? " || jsub_forgive_sigpipe; }" : " || jsub_forgive_sigpipe";
    }
    std::string result;
    size_t done = 0;
    for (const auto& [offset, text] : insertions) {
        result.append(command, done, offset - done).append(text);
        done = offset;
    }
    return result.append(command, done);
}

}  // namespace jsub::script
