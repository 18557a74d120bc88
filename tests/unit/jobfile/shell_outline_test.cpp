#include "jsub/backend/host/calls.hpp"
#include "jsub/jobfile/arguments.hpp"
#include "jsub/plan/pipelines.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::jobfile {
namespace {

// Valid shell with pipelines at every depth, and bars that are no pipes. Each pipe is read to its end.
std::string random_shell(int depth) {
    const Strings plain = {
        "true",       "false",          "(exit 3)",           "echo 'a | b'",   "echo \"$((1 | 2))\"",
        "echo a\\|b", "[[ a =~ a|b ]]", "echo x >|/dev/null", "echo ${v:-a|b}", "echo done fi"};
    const Strings forms = {"{ A; } | { cat; B; }",
                           "{ A; } |& cat | awk 1",
                           "(set -e; { A; B; } | awk 1; echo on)",
                           "true; time ( A ) | awk 1",
                           "v=1 echo `echo a | awk 1` | awk 1",
                           "case a in (a) echo a | awk 1;; esac",
                           "cat <<E | awk 1\nE\nA",
                           "echo $(echo a | awk 1) \\\n | awk 1",
                           "{ false | awk 1; } 2>&1 | # c\n awk 1 | awk 1",
                           "echo a|<&0 tr a b 2>&1|grep b",
                           "echo a | cat - <<E\nb\nE\nA",
                           "echo a | tr a $(echo b | cat) | v=1 cat # c\nA",
                           "echo $(echo a > >(tr a b) 2> >(cat | cat))",
                           "echo a | cat & wait; A",
                           "echo $(cat <<E | tail -1\na\nE\n)",
                           "( sleep 9 & jobs | grep -c Running; kill -PIPE $! )",
                           "echo a | time -o /dev/null cat | time -o /dev/null awk 1",
                           "case cat in a|cat) A;; b|tee) ;; esac",
                           "echo `echo a | cat` | cat >&1",
                           "A && B",
                           "A || B",
                           "A; B",
                           "A\nB",
                           "{ A; } |\ncat",
                           "{ A; }",
                           "( A )",
                           "{ ! { A; } | awk 1; }",
                           "false | awk 1 && A",
                           "if A; then B; fi",
                           "for i in 1; do A; done",
                           "case a in b|a) A;; esac",
                           "echo \"$( A )\"",
                           "v=$( A )",
                           "{ f() { false | cat; }; f; } || A",
                           "A # a | b\nB",
                           "cat <<E\na | b\nE\nA"};
    if (depth == 0 || *rc::gen::resize(100, rc::gen::inRange(0, 5)) == 0) return *rc::gen::elementOf(plain);
    std::string text;
    for (const char c : *rc::gen::elementOf(forms))
        text += c == 'A' || c == 'B' ? random_shell(depth - 1) : std::string(1, c);
    return text;
}

std::string with_arguments(const std::string& command) {
    JobSpec spec;
    spec.entrypoint = {command};
    add_arguments(spec, {"ARGS"});
    return spec.entrypoint.front();
}

}  // namespace

TEST_CASE("guarding pipelines changes no output or status") {
    rc::prop("bash gives the same output and status", [] {
        const std::string text = random_shell(3);
        const auto run = [](const std::string& command) {
            return bash_output(std::string(backend::calls::job_main.slurm) +
                               "exec </dev/null; TIMEFORMAT=; set -o pipefail\n" + command + "\necho status $?");
        };
        const std::string expected = run(text);
        RC_ASSERT(contains(expected, "status"));
        RC_ASSERT(run(plan::with_guarded_pipelines({text}).front()) == expected);
    });
    rc::prop("any text is outlined within its bounds", [] {
        const std::string text = *awkward_text();
        for (const SimpleCommand& command : outline_shell(text).commands) RC_ASSERT(command.end <= text.size());
        RC_ASSERT(plan::with_guarded_pipelines({text}).front().size() >= text.size());
    });
}

TEST_CASE("what starts programs does not pass them an ignored TERM") {
    for (const std::string reader : {"xargs gzip", "awk '{ system($0) }'"})
        CHECK(plan::with_guarded_pipelines({"ls | " + reader}).front().ends_with("| " + reader));
}

TEST_CASE("arguments go to the program, and not to what keeps its output") {
    CHECK(with_arguments("python a.py 2>&1 | tee log") == "python a.py 2>&1 ARGS | tee log");
    CHECK(with_arguments("cat in | python a.py | grep x # note") == "cat in | python a.py ARGS | grep x # note");
    CHECK(with_arguments("echo \"given: $*\"; a") == "echo \"given: $*\"; a \"$@\"");
    CHECK(with_arguments("f() ( b $1 ); a") == "f() ( b $1 ); a ARGS");
    CHECK(with_arguments("set -- x; b $1; a") == "set -- x; b $1; a ARGS");
    CHECK(with_arguments("cd src && X=$(a | b) python a.py") == "cd src && X=$(a | b) python a.py ARGS");
    for (const char* unclear : {"a | b", "a || b", "a; echo done", "for i in 1; do a; done", "bash -c 'a'",
                                "bash -ec a 2>&1 | tee log", "srun sh -o pipefail -c a", "a &"})
        CHECK_THAT(error_of([&] { with_arguments(unclear); }), Contains("\"$@\""));
}

TEST_CASE("a launcher is found where it is run, and only there") {
    for (const char* text : {"uv run srun a", "conda run -n e srun a", "timeout -s KILL 1h srun a", "env -u X srun a",
                             "command srun a", "bash -ec 'srun a'", "R=srun; $R a", "R=\"srun -n 2\"\n$R a",
                             "${R:-srun} a", "R=(srun -l); \"${R[@]}\" a", "a\nif b; then /usr/bin/srun a; fi"})
        CHECK_THAT(text,
                   Catch::Predicate<std::string>([](const std::string& one) { return runs_program(one, "srun"); }));
    for (const char* text : {"M=\"srun is slow\"; echo $M", "command -v srun", "echo srun", "conda install srun",
                             "a # srun", "a --launcher srun"})
        CHECK_THAT(text,
                   !Catch::Predicate<std::string>([](const std::string& one) { return runs_program(one, "srun"); }));
}

}  // namespace jsub::jobfile
