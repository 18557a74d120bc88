#pragma once

#include <string>

#include "jsub/util/files.hpp"
#include "jsub/util/process.hpp"

namespace jsub::snapshot {

/// Where a project stood in git. The commit is empty outside a repository.
struct Origin {
    std::string commit;
    bool dirty = false;
};

/// Asks git in the background, while the caller does other work.
class OriginQuery {
public:
    explicit OriginQuery(const fs::path& folder);
    Origin answer();

private:
    Process git_;
};

}  // namespace jsub::snapshot
