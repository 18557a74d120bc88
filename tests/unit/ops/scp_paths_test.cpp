#include "jsub/ops/interactive/scp_paths.hpp"

#include <catch2/catch.hpp>

namespace jsub::ops {

TEST_CASE("scp's command line tells whether it means the home folder") {
    for (const char* line : {"scp a jsub-8:~", "scp [jsub-8]:~/a b", "scp -r me@jsub-8:~/a b",
                             "scp JSUB-8:~/a jsub-8:/tmp/b .", "scp a scp://jsub-8/~/b", "scp jsub-81:a jsub-8:~/a"})
        CHECK(names_home_on("jsub-8", line));
    for (const char* line : {"scp a jsub-8:", "scp ~/a jsub-8:b", "scp jsub-81:~/a jsub-8:a", "sftp jsub-8"})
        CHECK_FALSE(names_home_on("jsub-8", line));
    CHECK_THROWS(names_home_on("jsub-8", "scp jsub-8:~/a jsub-8:b ."));
}

}  // namespace jsub::ops
