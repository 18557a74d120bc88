#include "jsub/jobfile/arguments.hpp"
#include "jsub/jobfile/commands.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::jobfile {
namespace {

JobSpec parse(const std::string& text) {
    return parse_job_file(text, "jsub.yaml");
}

Strings entrypoint_of(const std::string& items) {
    return parse("entrypoint:\n" + items).entrypoint;
}

const std::string tcloud_file = R"(entrypoint:
    - python ${TACC_WORKDIR}/train.py
    - --epochs=3
environment:
    name: torch
    channels: conda-forge
    dependencies:
        - python: 3.10
        - numpy>=1.20
        - pip:
            - wandb
job:
    name: train
    general:
        - nodes=2     # two nodes
        - time: 12:00:00
    env:
        - A=no
        - KEY
datasets:
    - mnist
)";

}  // namespace

TEST_CASE("a file in tcloud's form is read, with scalars as typed") {
    const JobSpec spec = parse(tcloud_file);
    CHECK(spec.entrypoint == Strings{"python ${TACC_WORKDIR}/train.py --epochs=3"});
    CHECK(spec.environment == Environment{"torch", {"conda-forge"}, {"python=3.10", "numpy>=1.20"}, {"wandb"}});
    CHECK(spec.options == std::vector<slurm::Option>{{"nodes", "2"}, {"time", "12:00:00"}});
    CHECK(spec.variables == std::vector<Variable>{{"A", "no"}, {"KEY"}});
    CHECK(spec.datasets.at(0).variable() == "JSUB_DATASET_MNIST");
}

TEST_CASE("a file as people save it gives the same job") {
    const JobSpec clean = parse(tcloud_file);
    CHECK(parse(replace_all(tcloud_file, "\n", "\r\n")) == clean);
    CHECK(parse(replace_all(tcloud_file, "\n", "\r")) == clean);
    CHECK(parse("\xef\xbb\xbf" + tcloud_file) == clean);
    CHECK(parse(std::string(trim(tcloud_file))) == clean);
    CHECK(parse("---\n# 训练模型\n" + replace_all(tcloud_file, "two nodes", "两个节点")) == clean);
    CHECK(parse(replace_all(tcloud_file, "\n", "  \n\n")) == clean);
    CHECK(parse(replace_all(tcloud_file, "    env:", "    module:\n    setup: []\n    env:")) == clean);
    CHECK(parse("entrypoint: ls\nenvironment:\njob:\ndatasets:\n  -\n") == parse("entrypoint: ls"));
}

TEST_CASE("items join into commands") {
    CHECK(entrypoint_of("- a &&\n- b |\n- c \\\n- d\n- -e\n- f") == Strings{"a && b | c d -e", "f"});
    CHECK(entrypoint_of("- 'a # note'\n- --b") == Strings{"a --b"});
    CHECK(entrypoint_of("- a \\\n    --b 1 \\\n    --c") == Strings{"a --b 1 --c"});
    CHECK(entrypoint_of("- >\n  a \\\n  --b") == Strings{"a --b"});
    CHECK(entrypoint_of("- for x in 1 2; do\n- echo $x done\n- done\n- b") ==
          Strings{"for x in 1 2; do\necho $x done\ndone", "b"});
    CHECK(entrypoint_of("- |\n  a\n  cat <<'E'\n  - it's\n  E\n  b\n") == Strings{"a", "cat <<'E'\n- it's\nE", "b"});
    CHECK(entrypoint_of("- find . -exec ls {} \\;\n- echo '|'\n- a 2>&1\n- b") ==
          Strings{"find . -exec ls {} \\;", "echo '|'", "a 2>&1", "b"});
}

TEST_CASE("whole commands are left as they are") {
    const std::string command =
        GENERATE(as<std::string>(), "case $x in a) b ;; (c|d) e ;; esac", "echo $((1 << 2)) $(( (1+2)*3 ))",
                 "echo \"$(echo \"a)\")\" ${x#*#} $# a#b", "f() { a; }", "function f { a; }", "if a; then { b; } fi",
                 "(cd a && b)", "for ((i = 0; i < 2; i++)); do a; done", "echo if for { case", "diff <(a) <(b)",
                 "echo $'it\\'s'", "a <<< b", "A=1 b", "A=$(a) b", "A=(1 2)", "[[ $a == (b|c) ]] && d",
                 "echo $(case a in b) c ;; esac)", "echo `a 'b'` \"it's\"", "echo $(for x in 1; do a; done)",
                 "echo \"${A:-\"b c\"}\"", "echo $(a) done", "while read -r a; do b; done < c");
    CommandJoiner joiner;
    joiner.add(command);
    joiner.add("next");
    CHECK(joiner.finish() == Strings{command, "next"});
}

TEST_CASE("an item that goes into the background is whole") {
    CHECK(entrypoint_of("- a &\n- b &&\n- c") == Strings{"a &", "b && c"});
    CHECK(entrypoint_of("- for i in 1; do\n- a &\n- done") == Strings{"for i in 1; do\na &\ndone"});
}

TEST_CASE("an item that only assigns exports") {
    CHECK(entrypoint_of("- A=\"x y\"\n- b") == Strings{"export A=\"x y\"", "b"});
    CHECK(entrypoint_of("- A=1 B=$A\n- b").front() == "A=1 B=$A && export A B");
    CHECK(entrypoint_of("- A=$(date +%s)x\n- b").front() == "A=$(date +%s)x && export A");
    CHECK(entrypoint_of("- A=\"$(pwd)/x\"\n- b").front() == "A=\"$(pwd)/x\" && export A");
}

TEST_CASE("a command that YAML would misread comes out as typed") {
    const std::string command = GENERATE(as<std::string>(), "echo loss: 3", "echo \"loss: 3\"", "echo \"a #b\" c",
                                         "echo 'a # b'", "! grep x y");
    CHECK(entrypoint_of("  - " + command + "  # note\n  - next") == Strings{command, "next"});
    CHECK(parse("entrypoint: a\njob:\n  env:\n    - A=\"x #y\" # note\n    - B=a: b").variables ==
          std::vector<Variable>{{"A", "x #y"}, {"B", "a: b"}});
}

TEST_CASE("a fault names its place and the likely remedy") {
    const auto [text, place, advice] = GENERATE(table<std::string, std::string, std::string>({
        {"entrypoint: a\nenvironment:\n  channel: b", "jsub.yaml:3:3:", "'channels'"},
        {"entrypoint: a\njob:\n  general:\n    - node=2", "jsub.yaml:4:7:", "'nodes'"},
        {"entrypoint: a\njob:\n\tname: b", "jsub.yaml:3:1:", "tab"},
        {"entrypoint:\n\t- a", "jsub.yaml:2:1:", "tab"},
        {"entrypoint:\n  - a\n\t- b", "jsub.yaml:3:1:", "tab"},
        {"entrypoint: a\njob:\n  nodes: 2", "jsub.yaml:3:3:", "general"},
        {"entrypoint: a\nentrypoint: b", "jsub.yaml:2:1:", "twice"},
        {"entrypoint: a\n---\nentrypoint: b", "jsub.yaml:3:1:", "second document"},
        {"entrypoint: [echo loss: 3, b]", "jsub.yaml:1:14:", "in quotes"},
        {"entrypoint:\n  - echo a: b: c", "jsub.yaml:2:", "- 'echo a: b: c'"},
        {"entrypoint:\n  - \"$PY\" train.py", "jsub.yaml:2:", "- '\"$PY\" train.py'"},
        {"entrypoint:\n  - [ -f a ] && b", "jsub.yaml:2:", "- '[ -f a ] && b'"},
        {"entrypoint:\n  - a\n    - --b", "jsub.yaml:3:5:", "Line their dashes up"},
        {"entrypoint:\n  - --b", "jsub.yaml:2:5:", "no command"},
        {"entrypoint:\n  - a\n  - echo it's\n  - b", "jsub.yaml:3:5:", "never closed"},
        {"entrypoint:\n  - \"a\n  - b\n", "jsub.yaml:2:5:", "never closed"},
        {"entrypoint: a &&", "jsub.yaml:1:13:", "nothing follows"},
        {"entrypoint: a\njob:\n  env: [1A=2]", "jsub.yaml:3:9:", "NAME=value"},
        {"entrypoint: a\ndatasets: [../etc]", "jsub.yaml:2:12:", "dataset"},
        {"entrypoint: a\nenvironment:\n  dependencies: [--force]", "jsub.yaml:3:18:", "not a package"},
        {"entrypoint: a\njob:\n  general:\n    - #SBATCH --time=5", "jsub.yaml:4:7:", "comment"},
        {"entrypoint:\u00a0a", "jsub.yaml:1:12:", "no-break"},
        {"```yaml\nentrypoint: a\n```", "jsub.yaml:1:1:", "fence"},
        {"entrypoint: a\njob: {launcher: torchrun}", "jsub.yaml:2:17:", "`node`"},
        {"entrypoint: a\ndatasets: [{url: 'https://h/a.zip', sha256: 12}]", "jsub.yaml:2:12:", "64"},
        {"entrypoint: a\ndatasets: [hf://org/model/config.json]", "jsub.yaml:2:12:", "`include`"},
        {"entrypoint: a\ndatasets: [https://huggingface.co/org/model/tree/v2]",
         "jsub.yaml:2:12:", "hf://org/model@v2."},
        {"entrypoint: a\njobs: {name: train}", "jsub.yaml:2:8:", "`job:`"},
        {"entrypoint: a\njobs: {a-b: , A_B: }", "jsub.yaml:2:15:", "JSUB_AFTER_A_B"},
        {"jobs: {a: {after: a, entrypoint: b}}", "jsub.yaml:1:19:", "a after a"},
        {"entrypoint: a\nenvironment: {name: b}\njobs: {c: {environment: {dependencies: d}}}",
         "jsub.yaml:3:25:", "installs nothing"},
        {"entrypoint: a\ndatasets: [hf://a/b, {name: c, url: 'hf://a/b@main'}]", "jsub.yaml:2:22:", "one `include`"},
        {"jobs: {a: {job: {name: b}}}", "jsub.yaml:1:8:", "no entrypoint"},
        {"", "jsub.yaml:1:1:", "no entrypoint"},
    }));
    CHECK_THAT(error_of([text = text] { parse(text); }), Contains(place) && Contains(advice));
}

TEST_CASE("files past the limits are refused") {
    CHECK_THAT(error_of([] { parse("entrypoint: a\n#" + std::string(max_job_file_size, 'x')); }), Contains("limit"));
    CHECK_THAT(error_of([] { parse("entrypoint: " + std::string(501, '[') + std::string(501, ']')); }),
               Contains("nested too deeply"));
    std::string aliases = "entrypoint:\n- &a " + std::string(100'000, 'x') + '\n';
    for (int i = 0; i < 100; ++i) aliases += "- *a\n";
    CHECK_THAT(error_of([&] { parse(aliases); }), Contains("aliases"));
}

TEST_CASE("job file properties") {
    rc::prop("a mangled file is read or refused with its place", [] {
        std::string text = tcloud_file;
        text.replace(*rc::gen::inRange<size_t>(0, text.size()), *rc::gen::inRange<size_t>(0, 9),
                     *text_of({"\n", " ", "- ", ": ", "[", "]", "{", "}", "\"", "'", "&a ", "*a", "!", "|", ">", "#",
                               "\t", "?", ","}));
        const std::string error = error_of([&] { parse(text); });
        RC_ASSERT(error == "no error" || error.starts_with("jsub.yaml:"));
    });
    rc::prop("arguments reach the last command as they were given", [] {
        const auto arguments = *rc::gen::container<Strings>(3, awkward_text());
        JobSpec spec;
        spec.entrypoint = entrypoint_of("- printf '%s\\0' | cat # note");
        add_arguments(spec, arguments);
        const std::string& command = spec.entrypoint.back();
        RC_ASSERT(bash_output(command) == join(arguments, {"\0", 1}) + '\0');
    });
    rc::prop("quoted words never join or cut a command", [] {
        const std::string command = "echo " + shell_quote(*awkward_text());
        CommandJoiner joiner;
        joiner.add(command + " # note\nnext");
        RC_ASSERT(joiner.finish() == (Strings{command, "next"}));
    });
}

}  // namespace jsub::jobfile
