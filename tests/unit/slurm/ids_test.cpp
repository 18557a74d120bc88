#include "jsub/slurm/ids.hpp"

#include <set>

#include "support.hpp"

namespace jsub::slurm {

TEST_CASE("indexes are written as Slurm reads them") {
    CHECK(format_task_ranges({1, 2, 3, 9}) == "1-3,9");
    rc::prop("they come back", [] {
        const auto set =
            *rc::gen::nonEmpty(rc::gen::container<std::set<TaskIndex>>(rc::gen::inRange<TaskIndex>(0, 400)));
        const std::vector<TaskIndex> indexes(set.begin(), set.end());
        RC_ASSERT(parse_task_ranges(format_task_ranges(indexes)).value() == indexes);
    });
}

}  // namespace jsub::slurm
