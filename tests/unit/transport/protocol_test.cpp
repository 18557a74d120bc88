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

}  // namespace jsub::transport
