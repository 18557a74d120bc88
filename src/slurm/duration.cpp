#include "jsub/slurm/duration.hpp"

#include <fmt/format.h>

#include <array>

#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::slurm {
namespace {

constexpr std::int64_t minute = 60;
constexpr std::int64_t hour = 60 * minute;
constexpr std::int64_t day = 24 * hour;

}  // namespace

std::optional<std::chrono::seconds> parse_time_limit(std::string_view text) {
    if (is_among(to_lower(text), Strings{"unlimited", "infinite", "-1"})) return std::chrono::seconds(0);

    const auto halves = split(text, '-', 2);
    auto fields = split(halves.back(), ':');
    if (fields.size() > 3) return std::nullopt;
    size_t unit = fields.size() == 3 ? 1 : 2;
    if (halves.size() == 2) {
        fields.insert(fields.begin(), halves.front());
        unit = 0;
    }

    constexpr std::array<std::int64_t, 4> units = {day, hour, minute, 1};
    std::int64_t total = 0;
    for (const std::string_view field : fields) {
        const auto number = parse_number<std::uint32_t>(field);
        if (!number) return std::nullopt;
        total += *number * units.at(unit++);
    }
    return std::chrono::seconds(total);
}

std::string duration_in_words(std::chrono::seconds duration) {
    constexpr std::array<std::pair<std::int64_t, std::string_view>, 4> units = {
        {{day, "day"}, {hour, "hour"}, {minute, "minute"}, {1, "second"}}};
    Strings parts;
    std::int64_t left = duration.count();
    for (const auto& [length, name] : units) {
        if (left >= length) parts.push_back(count_of(left / length, name));
        left %= length;
    }
    return parts.empty() ? "0 seconds" : join(parts, " ");
}

std::string format_duration(std::chrono::seconds duration) {
    const std::int64_t total = duration.count();
    const std::int64_t minutes = total % hour / minute;
    if (total >= day)
        return fmt::format("{}-{:02}:{:02}:{:02}", total / day, total % day / hour, minutes, total % minute);
    if (total >= hour) return fmt::format("{}:{:02}:{:02}", total / hour, minutes, total % minute);
    return fmt::format("{}:{:02}", minutes, total % minute);
}

}  // namespace jsub::slurm
