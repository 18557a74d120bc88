#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>

#include <cstdlib>

#include "support.hpp"

int main(int argc, char** argv) {
    // Property tests repeat themselves, unless RC_PARAMS gives another seed.
    setenv("RC_PARAMS", "seed=20260101 max_success=200", 0);
    // No test may see or change the user's own config, cache or history.
    const jsub::TestFolder home;
    for (const char* name : {"HOME", "XDG_RUNTIME_DIR"}) setenv(name, home.path.c_str(), 1);
    for (const char* name : {"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"}) unsetenv(name);
    setenv("TZ", "UTC0", 1);
    return Catch::Session().run(argc, argv);
}
