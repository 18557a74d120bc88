#pragma once

#include <string>
#include <vector>

#include "jsub/backend/cluster.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

struct FileChange {
    std::string path;
    /// `added`, `removed` or `changed`.
    std::string change;
};

struct Difference {
    /// Facts about the job, such as `option: mem=4G`, that only one side has.
    Strings before;
    Strings after;
    std::vector<FileChange> files;
    /// The files' differences, as git shows them.
    std::string patch;
};

/// Each project is a frozen one, or a folder as it is now.
Difference compare_projects(backend::Cluster& cluster_before, const project::Project& before,
                            backend::Cluster& cluster_after, const project::Project& after);

}  // namespace jsub::ops
