#pragma once

#include <functional>
#include <vector>

namespace jsub {

/// Runs `action` for each number below `count`, up to 16 at a time. After a failure it starts no more, and throws that.
void in_parallel(size_t count, const std::function<void(size_t)>& action);

void in_parallel(const std::vector<std::function<void()>>& actions);

}  // namespace jsub
