#include "jsub/job/reference.hpp"

#include <set>

#include "jsub/slurm/ids.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::job {

TEST_CASE("an id names a job and perhaps some of its tasks") {
    rc::prop("the job and the tasks come back", [] {
        const std::string number = std::to_string(*rc::gen::inRange(1, 67'000'000));
        const auto set = *rc::gen::scale(
            0.1, rc::gen::container<std::set<slurm::TaskIndex>>(rc::gen::inRange<slurm::TaskIndex>(0, 400)));
        Strings indexes;
        for (const slurm::TaskIndex index : set) indexes.push_back(std::to_string(index));
        const std::string text = number + (set.empty()       ? ""
                                           : set.size() == 1 ? '_' + indexes[0]
                                                             : "_[" + join(indexes, ",") + ']');
        const Id id(text);
        RC_ASSERT(id.text() == text && id.parts().job == number);
        RC_ASSERT(id.parts().tasks == std::vector(set.begin(), set.end()));
    });
    CHECK(Id("812_[0-8:4%2]").parts().tasks == std::vector<slurm::TaskIndex>{0, 4, 8});
    CHECK(Id("812+1").parts().number() == "812");
}

TEST_CASE("a job is named with or without its cluster") {
    rc::prop("both parts come back", [] {
        const std::string cluster = *text_of({"lab", ":", "1", "_", ".", "-", " "});
        const auto id = *rc::gen::element<std::string>("812", "812_3", "812+1", "812_[0-8:2]");
        const JobReference job = parse_job_reference(cluster.empty() ? id : cluster + ':' + id);
        RC_ASSERT(job.cluster == cluster && job.id.text() == id);
    });
    for (const char* wrong : {"", "lab:", ":1", "lab", "1:lab", "]"})
        CHECK_THAT(error_of([&] { parse_job_reference(wrong); }), Contains("not a job id"));
}

TEST_CASE("any other text is a usage error") {
    // The number goes on a command line.
    rc::prop("an id's number is only digits", [] {
        const std::string text = *text_of({"1", "1", "23", "_", "[", "]", "-", ",", "+", " ", ";", "$x", "\x1b"});
        try {
            RC_ASSERT(is_digits(Id(text).parts().number()));
        } catch (const Error& error) {
            RC_ASSERT(error.fault() == Fault::usage && !contains(error.what(), "\x1b"));
        }
    });
    for (const char* wrong : {"", "a", "-1", "1 ", "1_", "_1", "1_2_3", "1_1-3", "1_[]", "1_[3-1]", "1_[0-9999999]"}) {
        CAPTURE(wrong);
        CHECK_THAT(error_of([&] { parse_ids({"1", wrong}); }), Contains("is not a job id"));
    }
}

}  // namespace jsub::job
