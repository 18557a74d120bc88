#include "jsub/config/comments.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/config/store.hpp"
#include "jsub/util/text.hpp"
#include "support.hpp"

namespace jsub::config {

TEST_CASE("paths are resolved for the cluster") {
    Profile profile;
    profile.found.home = "/u/alice@x";
    profile.found.foreign_home = "/Users/alice";
    CHECK(profile.user_folder() == "/u/alice@x/jsub/user");
    CHECK(profile.resolve("a//./b/", "/base") == "/base/a/b");
    CHECK(profile.resolve("~x", "/base") == "/base/~x");
    CHECK(profile.resolve("/Users/alice/data", "/base") == "/u/alice@x/data");
    CHECK(profile.resolve("/Users/alice2", "/base") == "/Users/alice2");
}

TEST_CASE("config files") {
    rc::prop("any value is saved and read back", [] {
        const std::string value =
            *text_of({"a", " ", "'", "\"", "#", ": ", "-", "~", "null", "no", "é", "[", "\\", "1.0", "*"});
        RC_PRE(!value.empty());
        Config config;
        Profile& profile = config.clusters.emplace_back();
        profile.name = value;
        set_setting(profile, "setup", {value, value + "\nmore"});
        set_setting(profile, "defaults.comment", {value});
        RC_ASSERT(given_settings(parse_config(format_config(config), "f").select(value)) == given_settings(profile));
    });
    const auto error_in = [](const std::string& text) { return error_of([&] { parse_config(text, "f"); }); };
    CHECK_THAT(error_in("clusters:\n  a:\n    hots: b"), Contains("f:3:5") && Contains("'host'"));
    CHECK_THAT(error_in("clusters:\n  a:\n    host: -oProxyCommand=x"), Contains("f:3:5") && Contains("dash"));
    CHECK_THAT(error_in("version: 2\nnew: thing"), Contains("newer jsub"));
    CHECK(parse_config("\xef\xbb\xbf"
                       "clusters:\r\n  a:\r\n    port: 22\r\n",
                       "f")
              .select("")
              .port == "22");
}

TEST_CASE("comments stay with their keys") {
    const std::string before =
        "# top\nclusters:\n  lab:  # ours\n    # why\n    gone: 1  # old\n\n    setup:\n      - \"a # b\"  # line\n# "
        "end\n";
    CHECK(with_comments_of(before, "version: 1\nclusters:\n  lab:\n    setup:\n      - \"a # b\"\n") ==
          "version: 1\n# top\nclusters:\n  lab:  # ours\n    # why\n    # old\n\n    setup:\n      - \"a # b\"  # "
          "line\n# end\n");

    CHECK(with_comments_of("a:\n  b: 1\n  # c: 2\n", "a:\n  b: 1\nd: 3\n") == "a:\n  b: 1\n  # c: 2\nd: 3\n");

    rc::prop("they never change what the file says", [] {
        Config config;
        config.clusters.emplace_back().name = "lab";
        config.clusters.front().setup = {"a" + *text_of({"a", " #", "#", "'", "\"", ": ", "\n", " "})};
        const std::string plain = format_config(config);
        const std::string kept = with_comments_of("# one\n" + replace_all(plain, "lab:", "lab: # two"), plain);
        RC_ASSERT(contains(kept, "# one") && contains(kept, "# two"));
        RC_ASSERT(format_config(parse_config(kept, "f")) == format_config(parse_config(plain, "f")));
    });
}

}  // namespace jsub::config
