#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/util/text.hpp"

namespace jsub::jobfile {

struct ShellToken {
    /// `open` and `close` are brackets and keywords such as `for` and `done`. `backticks` has the text between them.
    enum class Kind { word, symbol, open, close, backticks, line_end } kind;
    /// As typed, but `$()` stands for each command substitution in a word.
    std::string text;
    /// The offset after it, in all the lines so far.
    size_t end = 0;
    /// The offset of the word that it is part of, or else its own.
    size_t start = 0;
};

/// Opens a bracket that holds no commands: an array, a pattern or arithmetic.
inline constexpr std::string_view inert_bracket = "x(";

/// Follows one shell command line by line, just far enough to know where it ends.
class ShellScanner {
public:
    ShellScanner() = default;
    explicit ShellScanner(std::function<void(const ShellToken&)> on_token) : on_token_(std::move(on_token)) {}

    /// Takes the next line, and gives it back without its comment or its continuing backslash.
    std::string_view scan(std::string_view line);

    /// What must still be closed, such as `"` or `for`. Empty if nothing.
    [[nodiscard]] std::string_view unclosed() const;
    /// Whether the next line is data, inside quotes or a here-document.
    [[nodiscard]] bool in_text() const;
    /// The operator or backslash that the last line ended in, if any.
    [[nodiscard]] const std::string& last_operator() const { return last_operator_; }
    /// Whether more words at the end would be arguments of a program.
    [[nodiscard]] bool takes_arguments() const { return takes_arguments_; }
    /// The variables assigned, if the command does nothing else.
    [[nodiscard]] Strings assigned_names() const { return only_assigns_ ? assigned_ : Strings{}; }

private:
    [[nodiscard]] bool inside(std::string_view opener) const { return !open_.empty() && open_.back() == opener; }
    [[nodiscard]] bool in_word() const;
    size_t scan_quoting(std::string_view rest);
    size_t scan_operator(std::string_view rest);
    size_t scan_here_document(std::string_view rest);
    void end_word();
    void emit(ShellToken::Kind kind, std::string_view text, size_t length = 0) const;

    std::function<void(const ShellToken&)> on_token_;
    size_t word_start_ = 0;
    size_t position_ = 0;
    size_t next_line_ = 0;
    size_t backticks_start_ = 0;
    std::vector<std::string> open_;
    std::deque<std::string> here_documents_;
    std::string word_;
    /// The words that open `$(` are inside of.
    Strings outer_words_;
    std::string last_operator_;
    Strings assigned_;
    bool at_command_ = true;
    bool only_assigns_ = true;
    bool takes_arguments_ = false;
};

}  // namespace jsub::jobfile
