#pragma once

#include <future>
#include <vector>

namespace jsub::ops {

/// Starts `work` for each item at once, each in a thread of its own. The results are in the items' order.
template <typename Items, typename Work>
auto side_by_side(Items& items, const Work& work) {
    std::vector<std::future<decltype(work(items.front()))>> results;
    for (auto& item : items) results.push_back(std::async(std::launch::async, [&item, work] { return work(item); }));
    return results;
}

}  // namespace jsub::ops
