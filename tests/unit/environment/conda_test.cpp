#include "jsub/environment/conda.hpp"

#include "jsub/jobfile/spec.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::environment {

TEST_CASE("channels never gain defaults") {
    const auto channels = [](const Strings& given) {
        jobfile::Environment environment;
        environment.channels = given;
        return channels_for(environment);
    };
    CHECK(channels({}) == Strings{"conda-forge"});
    CHECK(channels({"nodefaults"}) == Strings{"conda-forge"});
    CHECK(channels({"lab"}) == Strings{"lab", "conda-forge"});
    CHECK(channels({"lab", "nodefaults"}) == Strings{"lab"});
    CHECK(channels({"file:///c"}) == Strings{"file:///c"});
}

}  // namespace jsub::environment
