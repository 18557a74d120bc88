#include "jsub/util/parallel.hpp"

#include <atomic>
#include <future>

#include "jsub/util/interrupt.hpp"

namespace jsub {
namespace {

constexpr size_t most_threads = 16;

}  // namespace

void in_parallel(size_t count, const std::function<void(size_t)>& action) {
    std::atomic<size_t> next = 0;
    const auto work = [&] {
        try {
            for (size_t number = next++; number < count; number = next++) action(number);
        } catch (...) {
            next = count;
            throw;
        }
    };
    std::vector<std::future<void>> others;
    for (size_t i = 1; i < std::min(count, most_threads); ++i) {
        others.push_back(std::async(std::launch::async, [&work, inherit = inherit_interrupts()] {
            inherit();
            work();
        }));
    }
    work();
    for (std::future<void>& other : others) other.get();
}

void in_parallel(const std::vector<std::function<void()>>& actions) {
    in_parallel(actions.size(), [&](size_t number) { actions[number](); });
}

}  // namespace jsub
