#pragma once

#include <functional>

#include "jsub/cli/terminal/terminal.hpp"

namespace jsub::cli {

/// Shows what `draw` gives until Ctrl-C: in place on a terminal, and otherwise whenever it has changed.
/// It draws less often as time passes, and rides out a lost link.
[[noreturn]] void watch(Terminal& terminal, const std::function<std::string()>& draw);

}  // namespace jsub::cli
