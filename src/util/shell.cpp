#include "jsub/util/shell.hpp"

namespace jsub {
namespace {

constexpr std::string_view name_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
constexpr std::string_view live_in_double_quotes = "\"$`\\";

bool is_plain_word(std::string_view text) {
    return std::ranges::all_of(text, [](char c) {
        return is_among(c, name_characters) || contains("@%+=:,./-", {&c, 1});
    });
}

// The length of the harmless variable reference that `text` starts with, or 0.
size_t reference_length(std::string_view text) {
    if (!text.starts_with('$')) return 0;
    if (const size_t name = variable_name_length(text.substr(1))) return name + 1;
    if (!text.starts_with("${")) return 0;

    const size_t name = variable_name_length(text.substr(2));
    const size_t close = text.find_first_of("}$", 2);
    if (name == 0 || close == std::string_view::npos || text[close] != '}') return 0;
    const std::string_view fallback = text.substr(2 + name, close - 2 - name);
    return fallback.empty() || (fallback.starts_with(":-") && is_plain_word(fallback)) ? close + 1 : 0;
}

}  // namespace

size_t variable_name_length(std::string_view text) {
    return is_digits(text.substr(0, 1)) ? 0 : std::min(text.find_first_not_of(name_characters), text.size());
}

std::string shell_quote(std::string_view text) {
    if (!text.empty() && is_plain_word(text)) return std::string(text);
    const bool fits_double_quotes =
        text.find_first_of(live_in_double_quotes) == std::string_view::npos && !contains(text, "!");
    if (contains(text, "'") && fits_double_quotes) return '"' + std::string(text) + '"';
    return '\'' + replace_all(text, "'", R"('\'')") + '\'';
}

std::string printf_escape(std::string_view bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const unsigned char byte : bytes) {
        if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'') {
            text += static_cast<char>(byte);
        } else {
            text += {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
        }
    }
    return text;
}

std::string shell_join(const Strings& words) {
    Strings quoted;
    for (const std::string& word : words) quoted.push_back(shell_quote(word));
    return join(quoted, " ");
}

std::string shell_quote_keeping_variables(std::string_view text) {
    if (!contains(text, "$")) return shell_quote(text);
    std::string quoted = "\"";
    while (!text.empty()) {
        const size_t reference = reference_length(text);
        if (reference == 0 && is_among(text.front(), live_in_double_quotes)) quoted += '\\';
        const size_t length = std::max<size_t>(reference, 1);
        quoted += text.substr(0, length);
        text.remove_prefix(length);
    }
    return quoted + '"';
}

}  // namespace jsub
