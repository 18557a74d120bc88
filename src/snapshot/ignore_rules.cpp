#include "jsub/snapshot/ignore_rules.hpp"

#include <fnmatch.h>

#include "jsub/util/plain_text.hpp"

namespace jsub::snapshot {
namespace {

using PathParts = std::vector<std::string_view>;

bool part_matches(const std::string& pattern, std::string_view name) {
    return fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
}

// `**` stands for any number of folders. Only the latest one ever needs to be widened.
bool parts_match(const Strings& pattern, const PathParts& path) {
    size_t next = 0;
    std::optional<std::pair<size_t, size_t>> retry;
    for (size_t at = 0; at < path.size();) {
        if (next < pattern.size() && pattern[next] == "**") {
            retry = {++next, at};
        } else if (next < pattern.size() && part_matches(pattern[next], path[at])) {
            ++next;
            ++at;
        } else if (retry) {
            next = retry->first;
            at = ++retry->second;
        } else {
            return false;
        }
    }
    return next == pattern.size();
}

}  // namespace

IgnoreRules::IgnoreRules(std::string_view text) {
    text = without_byte_order_mark(text);
    for (std::string_view line : records(text)) {
        if (line.ends_with('\r')) line.remove_suffix(1);
        while (line.ends_with(' ') && !line.ends_with("\\ ")) line.remove_suffix(1);
        if (line.starts_with('#')) continue;

        Rule rule;
        if (line.starts_with('!')) {
            rule.verdict = Verdict::keep;
            line.remove_prefix(1);
        }
        rule.folders_only = line.ends_with('/');
        if (rule.folders_only) line.remove_suffix(1);
        rule.anchored = contains(line, "/");
        for (const std::string_view part : split(line, '/')) {
            if (!part.empty() && part != ".") rule.parts.emplace_back(part);
        }
        if (!rule.parts.empty()) rules_.push_back(std::move(rule));
    }
}

std::optional<Verdict> IgnoreRules::judge(std::string_view path, bool is_folder) const {
    if (rules_.empty()) return std::nullopt;
    const PathParts parts = split(path, '/');
    for (auto rule = rules_.rbegin(); rule != rules_.rend(); ++rule) {
        if (rule->folders_only && !is_folder) continue;
        if (rule->anchored ? parts_match(rule->parts, parts) : part_matches(rule->parts.front(), parts.back()))
            return rule->verdict;
    }
    return std::nullopt;
}

bool IgnoreRules::names_something_in(std::string_view folder) const {
    const PathParts parts = split(folder, '/');
    return std::ranges::any_of(rules_, [&](const Rule& rule) {
        if (rule.verdict != Verdict::keep || !rule.anchored) return false;
        for (size_t i = 0; i < parts.size(); ++i) {
            if (i < rule.parts.size() && rule.parts[i] == "**") return i > 0;
            if (i + 1 >= rule.parts.size() || !part_matches(rule.parts[i], parts[i])) return false;
        }
        return true;
    });
}

bool IgnoreRules::keeps_anywhere() const {
    return std::ranges::any_of(rules_, [](const Rule& rule) {
        return rule.verdict == Verdict::keep && (!rule.anchored || rule.parts.front() == "**");
    });
}

}  // namespace jsub::snapshot
