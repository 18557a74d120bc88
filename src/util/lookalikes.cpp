#include "jsub/util/lookalikes.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>

namespace jsub {
namespace {

struct Impostor {
    std::string_view character;
    std::string_view name;
};

constexpr std::array<Impostor, 14> odd_spaces = {{{"\u00a0", "a no-break space (U+00A0)"},
                                                  {"\u00ad", "a soft hyphen (U+00AD)"},
                                                  {"\u2002", "an en space (U+2002)"},
                                                  {"\u2003", "an em space (U+2003)"},
                                                  {"\u2007", "a figure space (U+2007)"},
                                                  {"\u2009", "a thin space (U+2009)"},
                                                  {"\u200a", "a hair space (U+200A)"},
                                                  {"\u200b", "a zero-width space (U+200B)"},
                                                  {"\u200e", "a left-to-right mark (U+200E)"},
                                                  {"\u2028", "a line separator (U+2028)"},
                                                  {"\u202f", "a narrow no-break space (U+202F)"},
                                                  {"\u2060", "a word joiner (U+2060)"},
                                                  {"\u3000", "a wide space (U+3000)"},
                                                  {"\ufeff", "a zero-width no-break space (U+FEFF)"}}};
constexpr std::array<Impostor, 3> odd_dashes = {
    {{"\u2013", "an en dash (U+2013)"}, {"\u2014", "an em dash (U+2014)"}, {"\u2212", "a minus sign (U+2212)"}}};
constexpr std::array<Impostor, 2> odd_quotes = {
    {{"\u2018", "a curly quote (U+2018)"}, {"\u201c", "a curly quote (U+201C)"}}};

Lookalike lookalike_of(const Impostor& impostor, std::string_view plain) {
    return {impostor.character,
            {Fault::usage, fmt::format("this is {}, as web pages have", impostor.name),
             fmt::format("Type {} instead, or put it in quotes if you mean it.", plain)}};
}

}  // namespace

std::optional<Lookalike> find_odd_space(std::string_view text) {
    const auto place = [&](const Impostor& space) { return text.find(space.character); };
    const Impostor& first = *std::ranges::min_element(odd_spaces, {}, place);
    if (place(first) == std::string_view::npos) return std::nullopt;
    return lookalike_of(first, "a plain space, or nothing,");
}

std::optional<Lookalike> find_lookalike_in_word(std::string_view word) {
    const std::string_view value = split(word, '=', 2).back();
    for (const Impostor& dash : odd_dashes) {
        const bool has_more = word.size() > dash.character.size();
        if (word.starts_with(dash.character) && has_more && isascii(word[dash.character.size()]) != 0)
            return lookalike_of(dash, "- or --");
    }
    for (const Impostor& quote : odd_quotes) {
        if (word.starts_with(quote.character) || value.starts_with(quote.character))
            return lookalike_of(quote, "\" or '");
    }
    return find_odd_space(word);
}

void refuse_lookalikes(std::string_view text) {
    if (const auto found = find_odd_space(text)) {
        throw Error(Fault::usage, fmt::format("in '{}': {}", text, found->error.what()), "Type it again without that.");
    }
}

}  // namespace jsub
