#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// Follows one shell command line by line, just far enough to know where it ends.
class ShellScanner {
public:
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
