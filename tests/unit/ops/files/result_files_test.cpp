#include "jsub/ops/files/result_files.hpp"

#include "jsub/backend/store.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::ops {

TEST_CASE("only folders of tools are taken out of the results") {
    backend::ResultFiles files;
    for (const char* path :
         {"pyvenv.cfg", "env/pyvenv.cfg", "env/bin/a", "env.txt", "a/__pycache__/b", "a/.cache", "envs/c"})
        files[path] = {};
    CHECK(drop_tool_folders(files, {}) == Strings{"a/__pycache__/", "env/"});
    CHECK(files.size() == 4);
}

}  // namespace jsub::ops
