#include "jsub/environment/recipe.hpp"

#include "jsub/jobfile/definition.hpp"
#include "jsub/jobfile/editing.hpp"
#include "jsub/jobfile/requirements.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::jobfile {

TEST_CASE("requirements that name a path in the project") {
    const auto local = parse_local_requirement;
    CHECK(local("-e .[dev]") == LocalRequirement{"-e", ".", "[dev]"});
    CHECK(local("--requirement=file:a.txt") == LocalRequirement{"-r", "a.txt", ""});
    CHECK(local("x @ file:w/x.whl ; os_name == 'posix'") == LocalRequirement{"", "w/x.whl", " ; os_name == 'posix'"});
    for (const char* line : {"numpy>=1.2", "a[b]==1", "-e git+https://h/r.git", "/on/cluster.whl",
                             "--extra-index-url https://h/", "--pre", "x @ https://h/x.whl"}) {
        CHECK_FALSE(local(line));
    }
    CHECK(requirement_lines("a==1 \\\r\n  --hash=x # why\n\n# b\nc#d") == Strings{"a==1 --hash=x", "c#d"});
    rc::prop("a line that is written for a path reads back as that path", [] {
        const std::string path = 'a' + *text_of({"b", " c", "/d", "-", "é", ".whl"});
        RC_PRE(!contains(path, " --"));
        const LocalRequirement given{*rc::gen::element<std::string>("", "-e", "-f"), "",
                                     *rc::gen::element<std::string>("", "[dev]")};
        RC_ASSERT(parse_local_requirement(given.line_for(path)) ==
                  (LocalRequirement{given.option, "./" + path, given.suffix}));
    });
}

TEST_CASE("what a container recipe reads") {
    CHECK(definition_sources("Bootstrap: localimage\nFrom: base.sif\n%files\n a /a\n \"b c\" /b\n /etc/x\n%post\n "
                             "d\n%files from one\n e") == Strings{"base.sif", "a", "b c"});
    CHECK(is_definition_name("x/Singularity.gpu"));
    CHECK_FALSE(is_definition_name("singularity.sif"));
}

TEST_CASE("an environment's key follows its content and nothing else") {
    const TestFolder folder;
    const auto key = [&](const std::string& environment) {
        folder.write("jsub.yaml", "entrypoint: a\nenvironment: " + environment);
        return environment::make_recipe(project::load_project(folder.path).spec.environment, folder.path).key;
    };
    folder.write("requirements.txt", "-r requirements.txt\nwandb\n");
    CHECK(key("{name: a, dependencies: [x, y]}") == key("{name: b, channels: conda-forge, dependencies: [y, x]}"));
    CHECK(key("{dependencies: x}") != key("{dependencies: x, channels: other}"));
    CHECK(key("{file: requirements.txt}") == key("{dependencies: [python, pip: wandb]}"));
    CHECK_THAT(error_of([&] { key("{dependencies: [pip: -e ../x]}"); }), Contains("outside the project"));
    CHECK_THAT(error_of([&] { key("{file: absent.yml}"); }), Contains("absent.yml"));
    folder.write("e.yml", "name: a\ndependancies: [x]\n");
    CHECK_THAT(error_of([&] { key("{file: e.yml}"); }), Contains("e.yml:2:1") && Contains("'dependencies'"));
}

TEST_CASE("adding a package keeps the file's layout") {
    const auto [before, with_pip, after] = GENERATE(table<std::string, bool, std::string>({
        {"job:\n    name: a", false, "job:\n    name: a\nenvironment:\n    dependencies:\n        - x=2\n"},
        {"environment:  # soon\njob:\n", false, "environment:  # soon\n  dependencies:\n    - x=2\njob:\n"},
        {"environment:\n  dependencies:\n  - a  # why\n  - pip:\n    - b\n\n  # c\n  name: n\n", false,
         "environment:\n  dependencies:\n  - a  # why\n  - pip:\n    - b\n  - x=2\n\n  # c\n  name: n\n"},
        {"environment:\r\n  dependencies:\r\n    - X=1 # old\r\n", false,
         "environment:\r\n  dependencies:\r\n    - x=2 # old\r\n"},
        {"environment: {dependencies: [a, 'b]',  # c]\n  ]}\n", false,
         "environment: {dependencies: [a, 'b]', x=2  # c]\n  ]}\n"},
        {"environment: {name: n, dependencies: [\"{}\"]}", false, "environment: {name: n, dependencies: [x=2]}"},
        {"environment: {dependencies: a}", true, "environment: {dependencies: [a, pip: [x=2]]}"},
        {"environment: {}", false, "environment: {dependencies: [x=2]}"},
        {"environment:\n  dependencies:\n    - a\n", true,
         "environment:\n  dependencies:\n    - a\n    - pip:\n        - x=2\n"},
        {"environment:\n  dependencies:\n    - pip:\n      - b\n", true,
         "environment:\n  dependencies:\n    - pip:\n      - b\n      - x=2\n"},
    }));
    const std::string start = contains(before, "\r") ? "entrypoint: a\r\n" : "entrypoint: a\n";
    CHECK(add_dependency(start + before, "f", "x=2", with_pip) == start + after);
}

TEST_CASE("any package is added as it was given, or refused") {
    rc::prop("packages", [] {
        const std::string package = 'a' + *text_of({"b", ">=1", ",", "[", "]", "'", " #c", ": d", "*", "\""});
        const std::string file = *rc::gen::element<std::string>("", "environment: {dependencies: [z]}",
                                                                "environment:\n  dependencies:\n    - z");
        RC_ASSERT(parse_job_file(add_dependency("entrypoint: a\n" + file, "f", package, false), "f")
                      .environment.dependencies.back() == package);
    });
    CHECK_THAT(error_of([] { add_dependency("entrypoint: a\nenvironment: {container: a.sif}", "f", "x", false); }),
               Contains("container"));
}

}  // namespace jsub::jobfile
