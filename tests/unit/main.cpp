#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include <cstdlib>

#include "support.hpp"

int main(int argc, char** argv) {
    // Property tests repeat themselves, unless RC_PARAMS gives another seed.
    setenv("RC_PARAMS", "seed=20260101 max_success=200", 0);
    const jsub::TestFolder cache;
    setenv("XDG_CACHE_HOME", cache.path.c_str(), 1);
    return Catch::Session().run(argc, argv);
}
