#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include <cstdlib>

int main(int argc, char** argv) {
    // Property tests repeat themselves, unless RC_PARAMS gives another seed.
    setenv("RC_PARAMS", "seed=20260101 max_success=200", 0);
    return Catch::Session().run(argc, argv);
}
