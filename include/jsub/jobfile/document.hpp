#pragma once

#include <yaml-cpp/yaml.h>

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/util/error.hpp"
#include "jsub/util/lookalikes.hpp"
#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// A YAML file that knows its own text, so that errors have a place and commands come out as typed.
class Document {
public:
    struct Entry {
        YAML::Node key;
        YAML::Node value;
    };
    struct Key {
        std::string name;
        std::function<void(const YAML::Node&)> read;
    };

    Document(std::string text, std::string file_name);
    Document(const Document&) = delete;
    Document& operator=(const Document&) = delete;

    [[nodiscard]] const YAML::Node& root() const { return root_; }

    [[noreturn]] void fail(const YAML::Node& at, const std::string& message, const std::string& hint) const;

    /// Throws at the character's place if the shell text, which starts at `at`, has a lookalike outside its quotes.
    void check_shell_words(const YAML::Node& at, std::string_view text) const;

    /// Runs `action`, and gives any Error from it the place of `at`.
    template <typename Action>
    auto at_place_of(const YAML::Node& at, Action action) const {
        try {
            return action();
        } catch (const Error& error) {
            fail(at, error.what(), error.hint());
        }
    }

    /// The entries of a mapping, none of them twice. An empty section has none.
    std::vector<Entry> entries(const YAML::Node& node, std::string_view what);

    /// Calls the reader of each key that the mapping has. `explain` may give a hint for an unknown key.
    void read_keys(const YAML::Node& node, std::string_view what, const std::vector<Key>& keys,
                   const std::function<std::string(const std::string&)>& explain = {});

    /// The items of a list that are not empty. One value counts as a list of one.
    std::vector<YAML::Node> items(const YAML::Node& node);

    /// One line of text, as typed.
    std::string text(const YAML::Node& node);
    Strings texts(const YAML::Node& node);

    /// Text in the shell's syntax, as typed even where YAML would see a mapping, a tag or a comment in it.
    std::string shell_text(const YAML::Node& node);

private:
    [[noreturn]] void fail(const YAML::Mark& at, const std::string& message, const std::string& hint) const;
    [[noreturn]] void fail(const YAML::Node& from, std::string_view word, const Lookalike& found) const;
    [[noreturn]] void fail_to_parse(const YAML::Exception& error) const;
    [[nodiscard]] std::string_view line(int number) const;
    [[nodiscard]] std::string_view rest_of_line(const YAML::Node& node) const;
    [[nodiscard]] bool is_folded(const YAML::Node& node) const;
    std::string scalar(const YAML::Node& node);
    void spend(const YAML::Node& node);

    std::string text_;
    std::string file_name_;
    std::vector<std::string_view> lines_;
    YAML::Node root_;
    size_t spent_ = 0;
};

}  // namespace jsub::jobfile
