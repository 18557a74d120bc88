#pragma once

#include "jsub/job/usage.hpp"

namespace jsub::cli {

/// `width` cells, of which `part` of `whole` are filled. Some and none, or most and all, never look alike.
std::string format_bar(double part, double whole, size_t width);

/// The series from its start to its end, in at most `width` cells, of which the highest stands for `top`.
std::string format_sparkline(const job::Series& series, double top, size_t width);

}  // namespace jsub::cli
