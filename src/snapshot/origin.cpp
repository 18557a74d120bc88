#include "jsub/snapshot/origin.hpp"

namespace jsub::snapshot {

OriginQuery::OriginQuery(fs::path folder, std::string suspect)
    : folder_(std::move(folder)),
      suspect_(std::move(suspect)),
      git_({{"git", "-C", folder_, "-c", suspect_.empty() ? "core.preloadIndex=true" : "core.preloadIndex=false",
             "--no-optional-locks", "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
             "--", suspect_.empty() ? "." : ":(top,literal)" + suspect_}}) {}

Origin OriginQuery::answer() {
    constexpr std::string_view heading = "# branch.oid ";
    std::string output;
    Origin origin;
    git_.finish(append_to(output), discard);
    for (const std::string_view line : records(output, '\0')) {
        if (line.starts_with(heading) && !contains(line, "(")) origin.commit = line.substr(heading.size());
        if (line.starts_with('#')) continue;
        origin.dirty = true;
        // The path is the last field of an untracked or a changed file's line.
        if (!line.starts_with('u')) origin.dirty_file = split(line, ' ', line.starts_with('?') ? 2 : 9).back();
        break;
    }
    return origin.dirty || suspect_.empty() ? origin : OriginQuery(folder_).answer();
}

}  // namespace jsub::snapshot
