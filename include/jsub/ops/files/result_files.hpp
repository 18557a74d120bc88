#pragma once

#include <string>

#include "jsub/backend/store.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// Removes the files that none of `patterns`, in git's syntax, matches. With no patterns, all stay.
void keep_matching(backend::ResultFiles& files, const Strings& patterns);

/// Removes the environments and caches that none of `patterns` names, and returns their folders.
Strings drop_tool_folders(backend::ResultFiles& files, const Strings& patterns);

}  // namespace jsub::ops
