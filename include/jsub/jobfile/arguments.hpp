#pragma once

#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// Whether the commands read their own arguments: all of them, as `"$@"` does, or with `any` also `$1` and the like.
bool reads_arguments(const Strings& commands, bool any);

/// Puts `words`, which are shell text, after the program that the commands end in.
/// Throws a usage Error, which says that `what` has nowhere to go, unless it is clear which program that is.
void insert_arguments(Strings& commands, const std::string& words, const std::string& what);

}  // namespace jsub::jobfile
