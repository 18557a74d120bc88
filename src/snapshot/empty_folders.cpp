#include "jsub/snapshot/empty_folders.hpp"

#include <unistd.h>

#include <map>

#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::snapshot {
namespace {

std::vector<BareFolder> without_ignored(std::vector<BareFolder> folders) {
    static const Strings never_sent = {".git", ".jsub-partial", "jsub-results", "__pycache__"};
    std::vector<BareFolder> kept;
    std::map<const GitListing*, Strings> to_ask;
    for (BareFolder& folder : folders) {
        if (is_among(fs::path(folder.path).filename().string(), never_sent) || folder.verdict == Verdict::drop)
            continue;
        if (folder.verdict) {
            kept.push_back(std::move(folder));
        } else {
            to_ask[folder.git].push_back(folder.path);
        }
    }
    for (const auto& [git, paths] : to_ask) {
        for (std::string& path : git->not_ignored(paths)) kept.push_back({std::move(path), git, std::nullopt});
    }
    return kept;
}

}  // namespace

bool is_environment(const fs::path& folder) {
    return std::ranges::any_of(environment_signs,
                               [&](std::string_view name) { return access((folder / name).c_str(), F_OK) == 0; });
}

Strings find_empty_folders(const fs::path& project, std::vector<BareFolder> bare, const IgnoreRules& rules) {
    Strings found;
    for (bool is_top = true; !bare.empty(); is_top = false) {
        for (const BareFolder& folder : without_ignored(std::exchange(bare, {}))) {
            throw_if_interrupted();
            std::error_code failure;
            const fs::directory_iterator entries(project / folder.path, failure);
            if (failure == std::errc::no_such_file_or_directory) continue;
            if (failure) {
                throw Error(Fault::failed, "cannot read " + (project / folder.path).string() + ": " + failure.message(),
                            "Fix its permissions, or list it in .jsubignore.");
            }
            if (is_top || entries == fs::directory_iterator()) found.push_back("./" + folder.path);
            for (const fs::directory_entry& entry : entries) {
                if (entry.is_symlink() || !entry.is_directory() || is_environment(entry)) continue;
                const std::string path = folder.path + '/' + entry.path().filename().string();
                const std::optional<Verdict> own = rules.judge(path, true);
                bare.push_back({path, folder.git, own ? own : folder.verdict});
            }
        }
    }
    std::ranges::sort(found);
    return found;
}

}  // namespace jsub::snapshot
