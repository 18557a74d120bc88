#include "jsub/jobfile/shell_scanner.hpp"

#include <array>
#include <map>
#include <utility>

#include "jsub/util/shell.hpp"

namespace jsub::jobfile {
namespace {

using Kind = ShellToken::Kind;

const std::map<std::string_view, std::string_view> closing_keywords = {
    {"if", "fi"},       {"for", "done"},  {"while", "done"}, {"until", "done"},
    {"select", "done"}, {"case", "esac"}, {"{", "}"}};

// Longer ones first, where one starts with another.
constexpr std::array<std::string_view, 7> quote_openers = {"$((", "$(", "${", "$'", "\"", "'", "`"};
constexpr std::array<std::string_view, 18> shell_operators = {">|",  "&&", "||", "|&", ";;", "&>", ">&", "<&", ">>",
                                                              "<<<", "<<", "((", "|",  "&",  ";",  "<",  ">",  "("};

template <size_t Count>
std::string_view leading(std::string_view text, const std::array<std::string_view, Count>& tokens) {
    const auto found = std::ranges::find_if(tokens, [&](std::string_view token) { return text.starts_with(token); });
    return found != tokens.end() ? *found : std::string_view();
}

}  // namespace

std::string_view ShellScanner::unclosed() const {
    if (!here_documents_.empty()) return "<<";
    return open_.empty() ? std::string_view() : open_.back();
}

bool ShellScanner::in_word() const {
    return inside("'") || inside("$'") || inside("\"") || inside("`") || inside("${") || inside("$((") || inside("((");
}

bool ShellScanner::in_text() const {
    return in_word() || !here_documents_.empty();
}

void ShellScanner::emit(ShellToken::Kind kind, std::string_view text, size_t length) const {
    if (on_token_) on_token_({kind, std::string(text), position_ + length, word_start_});
}

void ShellScanner::end_word() {
    if (word_.empty()) return;
    const size_t name = variable_name_length(word_);
    const bool assigns = name > 0 && word_.substr(name, 1) == "=";
    if (open_.empty() && assigns) assigned_.push_back(word_.substr(0, name));
    if (open_.empty() && !assigns) only_assigns_ = false;

    const auto closer = open_.empty() ? closing_keywords.end() : closing_keywords.find(open_.back());
    const bool closes = at_command_ && closer != closing_keywords.end() && closer->second == word_;
    if (closes) open_.pop_back();
    const bool opens = at_command_ && closing_keywords.contains(word_);
    if (opens) open_.push_back(word_);
    emit(closes ? Kind::close : opens ? Kind::open : Kind::word, word_);

    static const Strings before_command = {"if", "then", "elif", "else", "while", "until", "do", "{", "!", "time"};
    // The word after `function` is a name, and the one after that is its body.
    const bool names_function = last_operator_ == "function";
    last_operator_ = at_command_ && word_ == "function" ? word_ : "";
    at_command_ = closes || names_function || (at_command_ && is_among(word_, before_command));
    takes_arguments_ = !closes;
    word_.clear();
}

// Returns how much of `rest` was an escape, a quote mark, or text inside quotes.
size_t ShellScanner::scan_quoting(std::string_view rest) {
    const char c = rest.front();
    const bool is_literal = inside("'") || inside("$'");
    const bool is_arithmetic = inside("$((") || inside("((");
    if (c == '\\' && !inside("'")) return 2;
    if ((c == '\'' && is_literal) || (c == '"' && inside("\"")) || (c == '`' && inside("`")) ||
        (c == '}' && inside("${"))) {
        if (c == '`') emit(Kind::backticks, std::string_view(word_).substr(backticks_start_));
        open_.pop_back();
        return 1;
    }
    if (is_arithmetic && rest.starts_with("))")) {
        open_.pop_back();
        return 2;
    }
    if (is_literal || inside("`")) return 1;

    const std::string_view opener = is_arithmetic && c == '(' ? "(" : leading(rest, quote_openers);
    if (opener.empty() || (inside("\"") && opener.ends_with('\''))) return in_word() ? 1 : 0;
    if (opener == "$(") {
        outer_words_.push_back(std::exchange(word_, {}));
        at_command_ = true;
    }
    if (opener == "`") backticks_start_ = word_.size() + 1;
    if (opener == "$(" || opener == "(") emit(Kind::open, opener == "(" ? inert_bracket : opener, opener.size());
    open_.emplace_back(opener);
    return opener.size();
}

size_t ShellScanner::scan_here_document(std::string_view rest) {
    const size_t start = std::min(rest.find_first_not_of("<- \t"), rest.size());
    const size_t end = std::min(rest.find_first_of(" \t;|&<>)", start), rest.size());
    std::string terminator(rest.substr(start, end - start));
    std::erase_if(terminator, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
    here_documents_.push_back(terminator);
    emit(Kind::symbol, "<<", end);
    last_operator_.clear();
    return end;
}

// Returns how much of `rest` was an operator.
size_t ShellScanner::scan_operator(std::string_view rest) {
    const std::string_view token = rest.starts_with(')') ? ")" : leading(rest, shell_operators);
    if (token.empty()) return 0;
    const bool follows_word = !word_.empty();
    end_word();
    if (token == ")" && (inside("$(") || inside("("))) {
        emit(Kind::close, token, 1);
    } else if (token == "(") {
        emit(Kind::open, follows_word ? inert_bracket : token, 1);
    } else if (token != "<<" && token != "((") {
        emit(Kind::symbol, token, token.size());
    }

    if (token == ")" && inside("$(")) {
        open_.pop_back();
        word_ = outer_words_.back() + "$()";
        outer_words_.pop_back();
        return 1;
    }
    if (open_.empty()) only_assigns_ = false;
    if (token == "<<") return scan_here_document(rest);

    const bool is_bracket = token == "(" || token == "((" || token == ")";
    if (token == "(" || token == "((") open_.emplace_back(token);
    if (token == ")" && inside("(")) open_.pop_back();
    last_operator_ = is_bracket ? "" : token;
    at_command_ = token.find_first_of("<>") == std::string_view::npos;
    takes_arguments_ = false;
    return token.size();
}

std::string_view ShellScanner::scan(std::string_view line) {
    const size_t line_start = std::exchange(next_line_, next_line_ + line.size() + 1);
    if (!here_documents_.empty() && last_operator_ != "\\") {
        if (trim(line) == here_documents_.front()) here_documents_.pop_front();
        takes_arguments_ = false;
        return line;
    }
    size_t at = 0;
    while (at < line.size()) {
        const std::string_view rest = line.substr(at);
        position_ = line_start + at;
        const bool quoted = in_word();
        if (!quoted && word_.empty()) word_start_ = position_;
        if (!quoted && word_.empty() && rest.starts_with('#')) break;
        if (!quoted && trim(rest) == "\\" && rest.starts_with('\\')) {
            end_word();
            last_operator_ = "\\";
            return trim(line.substr(0, at));
        }
        if (const size_t length = scan_quoting(rest)) {
            if (!inside("$(") || !rest.starts_with("$(")) word_ += rest.substr(0, length);
            at += length;
        } else if (const size_t token = scan_operator(rest)) {
            at += token;
        } else {
            if (rest.front() == ' ' || rest.front() == '\t') {
                end_word();
            } else {
                word_ += rest.front();
            }
            ++at;
        }
    }
    if (in_word()) {
        word_ += '\n';
        return line;
    }
    position_ = line_start + std::min(at, line.size());
    end_word();
    emit(Kind::line_end, "");
    at_command_ = true;
    return line.substr(0, line.substr(0, at).find_last_not_of(" \t") + 1);
}

}  // namespace jsub::jobfile
