#pragma once

#include <string>
#include <string_view>

#include "jsub/util/text.hpp"

namespace jsub {

/// `text` as one shell word that stands for exactly that text, in the most readable quoting.
std::string shell_quote(std::string_view text);

/// Each of `words` quoted, with spaces between.
std::string shell_join(const Strings& words);

/// As `shell_quote`, but `$NAME`, `${NAME}` and `${NAME:-word}` still expand. Nothing else does.
std::string shell_quote_keeping_variables(std::string_view text);

/// Plain ASCII that `printf %b` turns back into `bytes`, NULs included.
std::string printf_escape(std::string_view bytes);

/// The length of the variable name that `text` starts with.
size_t variable_name_length(std::string_view text);

inline bool is_variable_name(std::string_view text) {
    return !text.empty() && variable_name_length(text) == text.size();
}

}  // namespace jsub
