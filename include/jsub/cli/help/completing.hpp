#pragma once

#include <CLI/CLI.hpp>

#include "jsub/util/text.hpp"

namespace jsub::cli {

/// What the scripts in `completions/` read, for the words after `jsub`. The last word is the unfinished one.
/// An argument's type name, such as `ID` or `REMOTE`, says what it is completed with.
std::string complete(const CLI::App& app, const Strings& words);

/// The words of an unfinished command line, after the first.
Strings words_so_far(std::string_view line);

}  // namespace jsub::cli
