#pragma once

#include <optional>
#include <string>

#include "jsub/util/files.hpp"
#include "jsub/util/process.hpp"

namespace jsub::snapshot {

/// Where a project stood in git. The commit is empty outside a repository.
struct Origin {
    std::string commit;
    bool dirty = false;
    /// One of the files that make it dirty, from the top of the repository.
    std::string dirty_file = {};
};

/// Asks git in the background, while the caller does other work.
class OriginQuery {
public:
    /// If `suspect` is still dirty, git need not look at every other file.
    explicit OriginQuery(fs::path folder, std::string suspect = {});
    Origin answer();

private:
    fs::path folder_;
    std::string suspect_;
    Process git_;
};

}  // namespace jsub::snapshot
