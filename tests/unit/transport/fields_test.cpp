#include "jsub/transport/fields.hpp"

#include "jsub/transport/framing.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::transport {
namespace {

template <typename Value>
Value section_as(const Reply& reply, const std::string& name) {
    Value value{};
    read_section(reply, name, value);
    return value;
}

// Sends a request through the real loader and bash.
Reply reply_of_bash(const Request& request) {
    const TestFolder folder;
    folder.write("input", loader_input(request, "MARK"));
    Reply reply;
    ReplyParser parser("MARK", [&](const std::string& name, std::string_view bytes) { reply[name] += bytes; });
    parser.feed(bash_output(loader_command(Shell::plain) + " <" + (folder.path / "input").string()));
    return reply;
}

}  // namespace

TEST_CASE("inputs of each type reach a script, and come back as sections") {
    const std::string text = " a'b\"\\ $(exit) `x` * é\xff\n\n";
    const Strings list = {"", text, "-n", ""};
    Request request{.name = "echo", .script = R"sh(
        section() { printf '\036%s %s\n' "$in_marker" "$1"; }
        prepare_shell() { :; }
        main() {
          section text && printf %s "$in_text"
          section list && printf '%s\0' "${in_list[@]}"
          section none && echo "${#in_none[@]}"
          section number && echo "$((in_number - 1))"
          [[ -z $in_on ]] || section on
          [[ -z $in_off ]] || section off
        }
    )sh"};
    add_input(request, "text", text);
    add_input(request, "list", list);
    add_input(request, "none", Strings{});
    add_input(request, "number", std::int64_t{5'000'000'000});
    add_input(request, "on", true);
    add_input(request, "off", false);

    const Reply reply = reply_of_bash(request);
    CHECK(section_as<std::string>(reply, "text") == text);
    CHECK(section_as<Strings>(reply, "list") == list);
    CHECK(section_as<std::string>(reply, "none") == "0\n");
    CHECK(section_as<std::int64_t>(reply, "number") == 4'999'999'999);
    CHECK(section_as<bool>(reply, "on"));
    CHECK_FALSE(section_as<bool>(reply, "off"));
}

TEST_CASE("an input with a NUL is refused, since bash would cut it short") {
    Request request{.name = "echo", .script = ""};
    add_input(request, "text", std::string("a\0b", 3));
    CHECK_THAT(error_of([&] { loader_input(request, "MARK"); }), Contains("NUL"));
}

TEST_CASE("only an optional section tells absent from empty") {
    const Reply reply = {{"empty", ""}, {"word", "many"}};
    for (const char* name : {"empty", "absent"}) {
        CHECK(section_as<std::string>(reply, name).empty());
        CHECK(section_as<Strings>(reply, name).empty());
        CHECK(section_as<std::int64_t>(reply, name) == 0);
    }
    CHECK(section_as<std::int64_t>(reply, "word") == 0);
    CHECK(section_as<std::optional<std::string>>(reply, "empty").has_value());
    CHECK(section_as<std::optional<Strings>>(reply, "empty").has_value());
    CHECK_FALSE(section_as<std::optional<std::string>>(reply, "absent").has_value());
}

TEST_CASE("a map has only the sections of its own name") {
    using Texts = std::map<std::string, std::string>;
    const Reply reply = {{"queue", "0"}, {"queue ;", "1"}, {"queue a b", "2"}, {"queue_failed ;", "3"}, {"runs", "4"}};
    CHECK(section_as<Texts>(reply, "queue") == Texts{{";", "1"}, {"a b", "2"}});
    CHECK(section_as<Texts>(reply, "runs").empty());
}

}  // namespace jsub::transport
