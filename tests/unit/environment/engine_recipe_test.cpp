#include "jsub/environment/engine_recipe.hpp"

#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::environment {

TEST_CASE("a definition file becomes a base image and scripts") {
    const std::string definition =
        "BootStrap: docker\nFrom: python:3.12-slim # small\n"
        "%post\n  pip install numpy\n  From: here\n%labels\n  Author ada\n"
        "%environment\n  export A=1\n%runscript\n  exec python\n%post\n  echo more\n";
    for (const std::string& text : {definition, replace_all(definition, "\n", "\r\n")}) {
        const EngineRecipe recipe = translate_definition(text, "");
        CHECK(recipe.refusal.empty());
        CHECK(recipe.base == "python:3.12-slim");
        CHECK(recipe.post == "  pip install numpy\n  From: here\n  echo more\n");
        CHECK(recipe.environment == "  export A=1\n");
    }
}

TEST_CASE("what only Apptainer can build is refused by name") {
    const std::string start = "Bootstrap: docker\nFrom: debian\n";
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"Bootstrap: library\nFrom: debian\n", "from library"},
        {start + "%post\n  make\n" + start, "in stages"},
        {start + "%setup\n  touch x\n", "%setup"},
        {start + "%appinstall tool\n", "%appinstall"},
        {start + "%files\n  /etc/hosts /hosts\n", "copy /etc/hosts, which is not in the project"}};
    for (const auto& [definition, reason] : cases)
        CHECK_THAT(translate_definition(definition, "").refusal, Contains("Only Apptainer") && Contains(reason));
}

TEST_CASE("the files of a definition land where Apptainer would put them") {
    const TestFolder folder;
    for (const char* name : {"a.txt", "b c.txt", "conf/x.ini", "conf/y.ini", "src/m.py", "unused"})
        folder.write(std::string("build/my image/") + name, "");
    const EngineRecipe recipe = translate_definition(
        "Bootstrap: docker\nFrom: debian\n%files\n  # none\n\n  a.txt\n  \"b c.txt\" \"/opt/d e.txt\"\n"
        "  conf/*.ini /etc/app/\n  src\t/opt/code\n",
        "my image");
    // The script is for an image's root, so its commands are made to work under the test's folder.
    const std::string in_folder = "root=" + shell_quote(folder.path.string()) + R"(
        cd() { builtin cd "$root/build/${1#/.jsub-build/}"; }
        mkdir() { command mkdir -p "$root/image$2"; }
        cp() { command cp "${@:1:$#-1}" "$root/image${!#}"; }
    )";
    CHECK(bash_output(in_folder + recipe.files + R"(builtin cd "$root/image"; find . -type f | LC_ALL=C sort)") ==
          "./a.txt\n./etc/app/x.ini\n./etc/app/y.ini\n./opt/code/m.py\n./opt/d e.txt\n");
}

}  // namespace jsub::environment
