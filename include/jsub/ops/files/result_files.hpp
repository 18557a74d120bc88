#pragma once

#include <map>
#include <string>

#include "jsub/util/text.hpp"

namespace jsub::ops {

/// A file that a job has made or changed.
struct ResultFile {
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    /// The work folder of the run that has it.
    std::string workdir = {};
    /// The job's snapshot has a file of this name.
    bool was_sent = false;
};

/// By path in a work folder.
using ResultFiles = std::map<std::string, ResultFile>;

/// Removes the files that none of `patterns`, in git's syntax, matches. With no patterns, all stay.
void keep_matching(ResultFiles& files, const Strings& patterns);

/// Removes the environments and caches that none of `patterns` names, and returns their folders.
Strings drop_tool_folders(ResultFiles& files, const Strings& patterns);

}  // namespace jsub::ops
