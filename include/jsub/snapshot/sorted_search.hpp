#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace jsub::snapshot {

/// Finds the first of some entries, sorted by their `path`, that is not before `path`. Paths are mostly looked for in
/// their order, so the entry at `next` is tried first, and `next` moves on.
template <typename Entry>
auto search_from(const std::vector<Entry>& entries, std::string_view path, size_t& next) {
    const bool is_next = next < entries.size() && entries[next].path == path;
    const auto found = is_next ? entries.begin() + static_cast<std::ptrdiff_t>(next)
                               : std::ranges::lower_bound(entries, path, {}, &Entry::path);
    next = static_cast<size_t>(found - entries.begin()) + (found != entries.end() && found->path == path ? 1 : 0);
    return found;
}

}  // namespace jsub::snapshot
