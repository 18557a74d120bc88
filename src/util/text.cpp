#include "jsub/util/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <map>
#include <numeric>

namespace jsub {
namespace {

constexpr std::string_view white_space = " \t\r\n";

// Swapping two neighbours counts as one edit, since it is one slip of the fingers.
size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<size_t> before(b.size() + 1);
    std::vector<size_t> last(b.size() + 1);
    std::vector<size_t> row(b.size() + 1);
    std::iota(last.begin(), last.end(), 0);
    for (size_t i = 1; i <= a.size(); ++i) {
        row[0] = i;
        for (size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            if (swapped) row[j] = std::min(row[j], before[j - 2] + 1);
        }
        before.swap(last);
        last.swap(row);
    }
    return last.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    const size_t first = text.find_first_not_of(white_space);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::string to_lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return result;
}

std::string to_upper(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::string join(const Strings& parts, std::string_view separator) {
    return fmt::to_string(fmt::join(parts, separator));
}

std::vector<std::string_view> split(std::string_view text, char separator, size_t limit) {
    std::vector<std::string_view> fields;
    for (size_t at = text.find(separator); at != std::string_view::npos && fields.size() + 1 < limit;
         at = text.find(separator)) {
        fields.push_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    fields.push_back(text);
    return fields;
}

std::vector<std::string_view> records(std::string_view text, char terminator) {
    auto found = split(text, terminator);
    if (found.back().empty()) found.pop_back();
    return found;
}

Strings words(std::string_view text) {
    Strings found;
    for (text = trim(text); !text.empty(); text = trim(text.substr(found.back().size()))) {
        found.emplace_back(text.substr(0, text.find_first_of(white_space)));
    }
    return found;
}

std::string_view unquote(std::string_view text) {
    const bool opens = text.starts_with('"') || text.starts_with('\'');
    return opens && text.find(text.front(), 1) == text.size() - 1 ? text.substr(1, text.size() - 2) : text;
}

bool is_digits(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

Strings near_words(std::string_view typed, const Strings& known) {
    const std::string word = replace_all(to_lower(typed), "_", "-");
    const size_t allowed = word.size() < 6 ? 1 : 2;
    std::multimap<size_t, std::string> ranked;
    for (const std::string& candidate : known) {
        const std::string other = replace_all(to_lower(candidate), "_", "-");
        const auto [shorter, longer] = std::minmax({word.size(), other.size()});
        const size_t distance = longer - shorter <= allowed ? edit_distance(word, other) : longer;
        if (distance <= allowed) {
            ranked.emplace(distance, candidate);
        } else if (word.size() >= 3 && other.starts_with(word)) {
            ranked.emplace(allowed + longer, candidate);
        }
    }
    Strings near;
    for (const auto& [distance, candidate] : ranked) near.push_back(candidate);
    return near;
}

std::string did_you_mean(std::string_view typed, const Strings& known, const std::string& otherwise) {
    const Strings near = near_words(typed, known);
    return near.empty() ? otherwise : fmt::format("Did you mean '{}'?", near.front());
}

Strings fields_of(std::string_view text) {
    const auto fields = records(text, '\0');
    return {fields.begin(), fields.end()};
}

}  // namespace jsub
