#pragma once

#include <set>

#include "jsub/backend/events.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {

/// Runs a download into `folder`, which must move each file that it replaces to the same path under `backups`.
/// Such a file then stays beside the new one, as NAME.local, if it is the newer of the two, is of another kind, or is
/// among the paths in `edited`.
void keep_edits(const fs::path& folder, const std::set<std::string>& edited, const Events& events,
                const std::function<void(const fs::path& backups)>& download);

/// What an upload adds to the name of a file that is newer than the one which replaces it.
std::string suffix_for_newer_files();
void note_newer_files(std::uint64_t count, const std::string& suffix, const Events& events);

}  // namespace jsub::backend
