#pragma once

#include <map>

namespace jsub::importers {

/// By line, where a script counts on files that the job's copy of the project will not have.
std::multimap<size_t, std::string> notes_on_paths(std::string_view script);

}  // namespace jsub::importers
