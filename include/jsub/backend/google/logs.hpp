#pragma once

#include "jsub/backend/google/cloud.hpp"
#include "jsub/backend/store.hpp"

namespace jsub::backend::google {

/// The objects that exist among these, with one listing if they are many and lie together.
std::vector<std::optional<Object>> find_all(Cloud& cloud, const Strings& paths);

/// As `Store::read_log_ends` and `Store::read_logs`.
std::vector<std::uint64_t> read_ends(Cloud& cloud, const Strings& paths, size_t lines, const LogPieceSink& sink);
void follow_logs(Cloud& cloud, const LogQuery& query, const LogPieceSink& sink);

}  // namespace jsub::backend::google
