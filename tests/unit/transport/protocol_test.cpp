#include "jsub/backend/host/calls.hpp"
#include "jsub/transport/framing.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::transport {

TEST_CASE("replies") {
    rc::prop("sections come out whole, however the stream is cut up", [] {
        const auto noise = text_of({"\x1e", "\x1eMAR", "MARK ", "\n", "end 0", {"\0", 1}, "x"});
        const std::string before = *noise;
        const std::string body = *noise;
        RC_PRE(!contains(before + ' ' + body, "\x1eMARK "));
        const std::string stream = before + "\x1eMARK data\n" + body + "\x1eMARK end 3\n" + "after";

        std::string received;
        ReplyParser parser("MARK", [&](const std::string&, std::string_view bytes) { received += bytes; });
        for (size_t at = 0, size = 0; at < stream.size(); at += size) {
            size = *rc::gen::inRange<size_t>(1, 9);
            parser.feed(stream.substr(at, size));
        }
        RC_ASSERT(received == body);
        RC_ASSERT(parser.status() == 3);
    });
    ReplyParser cut("MARK", [](const std::string&, std::string_view) {});
    cut.feed("\x1eMARK data\nbytes\x1eMARK end 0");
    CHECK_FALSE(cut.status());
}

TEST_CASE("a script that is cut short runs nothing") {
    const TestFolder folder;
    Request request{backend::calls::LookUp::bundle.name, backend::calls::LookUp::bundle.slurm};
    backend::calls::Common{.root = folder.path / "root", .user_folder = folder.path / "user"}.add_to(request);
    backend::calls::LookUp{.token = "t"}.add_to(request);
    const std::string input = loader_input(request, "MARK");
    const auto has_effect = [&](size_t length) {
        folder.write("input", input.substr(0, length));
        bash_output(loader_command(Shell::plain) + " <" + (folder.path / "input").string());
        return fs::exists(folder.path / "root");
    };
    for (size_t missing = 1; missing < input.size(); missing += 97) CHECK_FALSE(has_effect(input.size() - missing));
    CHECK(has_effect(input.size()));
}

TEST_CASE("the waiting shell") {
    const TestFolder folder;
    const std::string script = "main() { section value; printf %s \"$in_value$in_other\"; }\n";
    const std::string usual_text = "it's $(usual) * \n";
    const Target target{
        .host = "h", .keep_shell = std::chrono::seconds(9), .usual_scripts = {script}, .usual_texts = {usual_text}};
    const auto request_for = [&](const Inputs& inputs, std::string_view loaded) {
        return waiting_shell_wake_up(loaded, target) +
               waiting_shell_request({.script = script, .inputs = inputs}, "MARK", target, loaded);
    };
    const auto output_for = [&](const std::string& requests) {
        folder.write("input", waiting_shell_input(target) + '\n' + requests);
        return bash_output("HOME=/nonexistent " + loader_command(Shell::plain) + " <" +
                           (folder.path / "input").string());
    };
    const auto reply_with = [](const std::string& value) { return "\x1eMARK value\n" + value + "\x1eMARK stderr\n"; };

    const auto text = text_of({"'", "\"", "$x", "\\", "\n", " ", "*", "\xc3\xa9", "\xff"});
    // One shell serves them all, which is much quicker than one for each.
    Strings values;
    for (int seed = 0; seed < 60; ++seed)
        values.push_back((seed % 3 == 0 ? usual_text : "") + text(rc::Random(seed), 30).value());
    std::string requests = request_for({{"other", "of the first request"}}, script);
    for (size_t i = 0; i < values.size(); ++i)
        requests += request_for({{"value", values[i]}}, i % 2 == 0 ? script : "");
    const std::string output = output_for(requests);
    size_t at = 0;
    for (const std::string& value : values) REQUIRE((at = output.find(reply_with(value), at)) != std::string::npos);

    const std::string whole = request_for({{"value", "x"}}, script);
    CHECK(contains(output_for("0\n" + std::string(waiting_shell_no_request) + whole), reply_with("x")));
    for (size_t missing = 1; missing < whole.size(); missing += 61)
        CHECK_FALSE(contains(output_for(whole.substr(0, whole.size() - missing)), "MARK"));
}

}  // namespace jsub::transport
