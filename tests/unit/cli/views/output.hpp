#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/cli/views/json.hpp"
#include "recorded.hpp"

namespace jsub::cli {

/// Output goes to no terminal, whatever runs the tests.
inline const Stream piped(-1);

/// Puts `#` for the digits of each `14:05` or `0:03`, which differ from one recording to the next.
inline std::string without_times(std::string text) {
    const auto is_digit_at = [&](size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
    for (size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
        if (!is_digit_at(colon - 1) || !is_digit_at(colon + 1) || !is_digit_at(colon + 2)) continue;
        for (const size_t at : {colon - 2, colon - 1, colon + 1, colon + 2}) {
            if (is_digit_at(at)) text[at] = '#';
        }
    }
    return text;
}

/// Checks that a JSON object has the members that `expected` spells out. It may have more.
inline void check_members(const nlohmann::json& object, const char* expected) {
    const auto members = nlohmann::json::parse(expected);
    for (const auto& member : members.items()) {
        CAPTURE(member.key());
        CHECK(object.at(member.key()).dump() == member.value().dump());
    }
}

}  // namespace jsub::cli
