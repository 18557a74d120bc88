#pragma once

#include <optional>

#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub {

/// A character from a web page or a word processor, in a place where a plain one was meant.
struct Lookalike {
    std::string_view character;
    /// Names the character, and says what to type.
    Error error;
};

/// The first space that is not the plain one, or character that cannot be seen.
std::optional<Lookalike> find_odd_space(std::string_view text);

/// The same in a word of a command, where a curly quote or a long dash at its start counts too.
std::optional<Lookalike> find_lookalike_in_word(std::string_view word);

/// Throws a usage Error if `find_odd_space` finds one.
void refuse_lookalikes(std::string_view text);

}  // namespace jsub
