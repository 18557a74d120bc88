#include "jsub/jobfile/spec.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::jobfile {
namespace {

Sweep sweep_of(const std::string& text) {
    return parse_job_file("entrypoint: a\nsweep: " + text, "f").sweep;
}

}  // namespace

TEST_CASE("sweeps keep values as typed") {
    CHECK(sweep_of("{lr: [1e-3, 0.10], seed: 08..10}").cells ==
          std::vector<Strings>{
              {"1e-3", "08"}, {"1e-3", "09"}, {"1e-3", "10"}, {"0.10", "08"}, {"0.10", "09"}, {"0.10", "10"}});
    CHECK(sweep_of("{a: [no, '1..2', '', ../x]}").cells == std::vector<Strings>{{"no"}, {"1..2"}, {""}, {"../x"}});
    CHECK(sweep_of("[{a: 1, b: 2}, {b: 4, a: 3}]").cells == std::vector<Strings>{{"1", "2"}, {"3", "4"}});

    Sweep sweep = sweep_of("{a: [1, 2], b: [x, y]}");
    add_axis(sweep, "a=-1..0");
    CHECK(sweep == Sweep{{"b", "a"}, {{"x", "-1"}, {"x", "0"}, {"y", "-1"}, {"y", "0"}}});

    rc::prop("cells are stored and read back", [] {
        Sweep given;
        for (const char* key : {"a", "b"})
            add_axis(given, key, *rc::gen::container<Strings>(2, text_of({"x", " ", "\t", "'", "$(y)", ","})));
        RC_ASSERT(parse_cells(format_cells(given)) == given);
    });
}

TEST_CASE("wrong sweeps are refused with their place") {
    const auto [text, advice] = GENERATE(table<std::string, std::string>({{"{PATH: [a]}", "overwrite"},
                                                                          {"{LD_PRELOAD: [a]}", "overwrite"},
                                                                          {"{a b: [1]}", "name of a variable"},
                                                                          {"{a: []}", "no values"},
                                                                          {"{a: [null]}", "in quotes"},
                                                                          {"{a: 5..1}", "1..5"},
                                                                          {"{a: 0.1..0.3}", "not a range"},
                                                                          {"{a: 1..2000000000}", "more than"},
                                                                          {"{a: 1..999, b: 1..999}", "more than"},
                                                                          {"[{a: 1}, {b: 1}]", "keys of the first"}}));
    CHECK_THAT(error_of([text = text] { sweep_of(text); }), Contains("f:2:") && Contains(advice));
}

TEST_CASE("a comma in brackets or quotes parts no values") {
    rc::prop("values that are joined with commas come back", [] {
        const Strings values = *rc::gen::nonEmpty(rc::gen::container<Strings>(rc::gen::element<std::string>(
            "1", "a b", "it's", "[1,2]", "[[1,2],[3]]", "{a:1,b:2}", "(1,2)", "'a,b'", "[\"],\"]")));
        Sweep sweep;
        add_axis(sweep, "k=" + join(values, ","));
        Strings found;
        for (const Strings& cell : sweep.cells) found.push_back(cell.front());
        RC_ASSERT(found == values);
    });
}

}  // namespace jsub::jobfile
