#pragma once

#include <string>
#include <vector>

#include "jsub/workflow/cluster.hpp"
#include "jsub/workflow/project.hpp"

namespace jsub::workflow {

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
Difference compare_projects(Cluster& cluster_before, const Project& before, Cluster& cluster_after,
                            const Project& after);

}  // namespace jsub::workflow
