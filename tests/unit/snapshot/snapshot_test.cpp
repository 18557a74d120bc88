#include <random>

#include "jsub/backend/host/calls.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/snapshot/contents.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::snapshot {
namespace {

// A project, and the packs that a cluster would hold for it.
struct Workbench {
    TestFolder folder;
    fs::path project = folder.path / "project";
    Index index;

    [[nodiscard]] Scan scan() const {
        return scan_project(project, {1 << 30, 1000}, folder.path / "scratch", {}, [&] { return folders_of(index); });
    }

    [[nodiscard]] Strings paths() const {
        Strings found;
        for (const File& file : scan().files) found.push_back(file.path);
        return found;
    }

    size_t submit() {
        Update update = plan_update(parse_index(format_index(index)), scan());
        index = update.kept;
        if (update.to_send.empty()) return 0;
        std::string bytes;
        index.push_back(write_archive(project, update.to_send, append_to(bytes), [](std::uint64_t) {}));
        folder.write("packs/" + index.back().archive + ".tar.gz", bytes);
        return update.to_send.size();
    }

    // What differs between the project and the folder that a job would unpack.
    [[nodiscard]] std::string differences() const {
        folder.write("runs/r/snapshot", join(unpack_steps(index), {"\0", 1}) + '\0');
        fs::remove_all(folder.path / "runs/r/work");
        return bash_output(std::string(backend::calls::job_main.slurm) +
                           "exec 2>&1; JSUB_RUN=" + shell_quote((folder.path / "runs/r").string()) +
                           "; mkdir $JSUB_RUN/work; cd $JSUB_RUN/work; jsub_unpack >/dev/null; diff -r "
                           "--no-dereference . ../../../project");
    }
};

}  // namespace

TEST_CASE("a scan is in the order of its paths, whichever folders are read ahead") {
    Workbench bench;
    const Strings paths = {"a-b", "a.b/c", "a/b", "a/b.c/d", "a0", "env/x", "out/x"};
    for (const std::string& path : paths) bench.folder.write("project/" + path, "");
    CHECK(bench.paths() == paths);
    bench.submit();
    CHECK(bench.paths() == paths);
    bench.folder.write("project/env/pyvenv.cfg", "");
    bench.folder.write("project/.gitignore", "out");
    fs::remove_all(bench.project / "a.b");
    CHECK(bench.paths() == Strings{".gitignore", "a-b", "a/b", "a/b.c/d", "a0"});
}

TEST_CASE("ignore rules") {
    rc::prop("they drop what git's own drop", [] {
        const Workbench bench;
        for (const char* path : {"a", "b.c", "d/a", "d/b.c", "d/e/a", "d/e/f.c", "e/d/a", "[x]"})
            bench.folder.write(std::string("project/") + path, "");
        const auto part = rc::gen::element<std::string>("a", "d", "e", "*", "*.c", "?", "[a-d]", "**", "\\[x]");
        const auto parts = *rc::gen::container<Strings>(*rc::gen::inRange<size_t>(1, 4), part);
        const std::string rule =
            *rc::gen::element<std::string>("", "/") + join(parts, "/") + *rc::gen::element<std::string>("", "/", " ");

        const auto paths_under = [&](const std::string& name) {
            bench.folder.write("project/" + name, rule + "\r\n");
            Strings paths;
            const std::string error = error_of([&] { paths = bench.paths(); });
            RC_ASSERT(error == "no error" || contains(error, "nothing to send"));
            std::erase(paths, name);
            fs::remove(bench.project / name);
            return paths;
        };
        RC_ASSERT(paths_under(".jsubignore") == paths_under(".gitignore"));
    });

    const Workbench bench;
    for (const char* path : {"a.py", "b.txt", "d/c.py", "d/e.txt"})
        bench.folder.write(std::string("project/") + path, "");
    bench.folder.write("project/.jsubignore", "*\n!*/\n!*.py\n");
    CHECK(bench.paths() == Strings{"a.py", "d/c.py"});
}

TEST_CASE("after any edits, a job unpacks exactly the project") {
    Workbench bench;
    bench.folder.write("project/keep", "");
    const Strings names = {"a", "a/b", "a/b/c", "-d", "e f/g\nh", "i"};
    const Strings endings = {"", "", "1", "2", "3"};
    std::mt19937 random(1);
    for (int edit = 0; edit < 80; ++edit) {
        const std::string& name = names[random() % names.size()];
        const fs::path path = name + endings[random() % endings.size()];
        for (fs::path above = path.parent_path(); !above.empty(); above = above.parent_path()) {
            std::error_code not_a_folder;
            if (!fs::is_directory(fs::symlink_status(bench.project / above)))
                fs::remove(bench.project / above, not_a_folder);
        }
        fs::remove_all(bench.project / path);
        const auto kind = random() % 6;
        if (kind > 0) bench.folder.write("project/" + path.string(), random_hex(4));
        if (kind == 1 && fs::remove(bench.project / path)) fs::create_symlink("..", bench.project / path);
        bash_output("find " + bench.project.string() + " -type d -empty -delete");

        bench.submit();
        REQUIRE(bench.index.size() <= max_layers);
        REQUIRE(bench.differences().empty());
    }
}

TEST_CASE("only what changed is sent") {
    Workbench bench;
    for (int i = 0; i < 50; ++i) bench.folder.write("project/" + std::to_string(i), "one");
    CHECK(bench.submit() == 50);
    bench.folder.write("project/7", "one");
    CHECK(bench.submit() == 0);
    for (int edit = 0; edit < 20; ++edit) {
        bench.folder.write("project/7", std::to_string(100 + edit));
        CHECK(bench.submit() == 1);
    }
    CHECK(bench.index.size() == 2);
    CHECK(parse_index(format_index(bench.index).substr(0, 500)).empty());
}

TEST_CASE("a large file that changes while it is read is never packed torn") {
    const Workbench bench;
    bench.folder.write("project/big", std::string(5 << 20, 'x'));
    const auto append_once = [&, done = false](std::uint64_t) mutable {
        if (!std::exchange(done, true)) std::ofstream(bench.project / "big", std::ios::app) << "more";
    };
    CHECK_THROWS_AS(write_archive(
                        bench.project, bench.scan().files, [](std::string_view) {}, append_once),
                    ChangingFile);
}

TEST_CASE("a private key is known by its content") {
    const auto block = [](const std::string& kind) {
        return "-----BEGIN " + kind + "-----\nAAAA\n-----END " + kind + "-----\n";
    };
    const std::string key = block("RSA PRIVATE KEY");
    for (const std::string& text :
         {key, "\xef\xbb\xbf# deploy\r\n" + key, block("CERTIFICATE") + key, "{\n \"private_key\": \"" + key + "\"}"})
        CHECK(is_private_key(text));
    for (const std::string& text : {block("PUBLIC KEY"), block("CERTIFICATE"), "import ssl\n" + key})
        CHECK_FALSE(is_private_key(text));
}

}  // namespace jsub::snapshot
