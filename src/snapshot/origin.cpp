#include "jsub/snapshot/origin.hpp"

namespace jsub::snapshot {

OriginQuery::OriginQuery(const fs::path& folder)
    : git_({{"git", "-C", folder, "--no-optional-locks", "-c", "core.preloadIndex=false", "status", "--porcelain=v2",
             "--branch", "--no-ahead-behind", "--no-renames", "--", "."}}) {}

Origin OriginQuery::answer() {
    constexpr std::string_view heading = "# branch.oid ";
    std::string output;
    Origin origin;
    if (git_.finish(append_to(output), [](std::string_view) {}) != 0) return origin;
    for (const std::string_view line : records(output)) {
        if (line.starts_with(heading) && !contains(line, "(")) origin.commit = line.substr(heading.size());
        origin.dirty = origin.dirty || !line.starts_with('#');
    }
    return origin;
}

}  // namespace jsub::snapshot
