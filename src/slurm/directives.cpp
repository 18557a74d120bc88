#include "jsub/slurm/directives.hpp"

#include <fmt/format.h>

#include <deque>

#include "jsub/slurm/option_table.hpp"
#include "jsub/util/error.hpp"

namespace jsub::slurm {
namespace {

struct Word {
    size_t line;
    std::string text;
};

// sbatch knows quotes and backslashes, and ends the line at a `#` even inside a word.
void split_directive(std::string_view rest, size_t line, std::deque<Word>& found) {
    std::optional<std::string> word;
    char quote = 0;
    for (size_t at = 0; at < rest.size() && (quote != 0 || rest[at] != '#'); ++at) {
        const char c = rest[at];
        if (quote == 0 && (c == ' ' || c == '\t')) {
            if (word) found.push_back({line, *std::exchange(word, std::nullopt)});
            continue;
        }
        if (!word) word.emplace();
        if (c == '\\') {
            *word += rest.substr(std::min(++at, rest.size()), 1);
        } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
            quote = quote == 0 ? c : '\0';
        } else {
            *word += c;
        }
    }
    if (quote != 0) throw Error(Fault::usage, "this quote is never closed", "Close it.");
    if (word) found.push_back({line, *word});
}

// Any start of a name will do, if only one option has it.
const OptionInfo* find_long_option(std::string_view name) {
    std::vector<const OptionInfo*> fitting;
    for (const OptionInfo& info : option_table()) {
        if (info.name == name) return &info;
        if (info.name.starts_with(name)) fitting.push_back(&info);
    }
    return fitting.size() == 1 ? fitting.front() : nullptr;
}

std::string take_value(std::deque<Word>& left, std::string_view option) {
    if (left.empty()) throw Error(Fault::usage, fmt::format("{} has no value", option), "Give it one.");
    std::string value = std::move(left.front().text);
    left.pop_front();
    return value;
}

Option read_long_option(std::string_view word, std::deque<Word>& left) {
    const auto halves = split(word.substr(2), '=', 2);
    const OptionInfo* info = find_long_option(halves.front());
    const std::string_view name = info != nullptr ? info->name : halves.front();
    if (halves.size() == 2) return make_option(name, halves.back());
    const bool is_followed =
        info != nullptr ? info->takes == Takes::value : !left.empty() && !left.front().text.starts_with('-');
    return is_followed ? make_option(name, take_value(left, word)) : make_option(name, std::nullopt);
}

std::vector<Option> read_short_options(std::string_view word, std::deque<Word>& left) {
    std::vector<Option> options;
    for (size_t at = 1; at < word.size(); ++at) {
        const auto table = option_table();
        const auto info = std::ranges::find(table, word[at], &OptionInfo::letter);
        if (info == table.end())
            throw Error(Fault::usage, fmt::format("sbatch has no option -{}", word[at]),
                        "A long option needs two dashes.");
        const std::string_view rest = word.substr(at + 1);
        if (info->takes == Takes::nothing || (info->takes == Takes::optional_value && rest.empty())) {
            options.push_back(make_option(info->name, std::nullopt));
            continue;
        }
        options.push_back(make_option(info->name, rest.empty() ? take_value(left, word) : std::string(rest)));
        break;
    }
    return options;
}

std::vector<Option> read_word(const std::string& word, std::deque<Word>& left) {
    if (is_among(to_lower(word), Strings{"hetjob", "packjob", ":"}))
        throw Error(Fault::usage, "jsub cannot submit a heterogeneous job", "Make a job file for each part.");
    if (word.size() < 2 || word == "--" || !word.starts_with('-')) {
        throw Error(Fault::usage, fmt::format("'{}' is not an option, so sbatch refuses this too", word),
                    word.starts_with("–") || word.starts_with("—")
                        ? "That is a typographic dash. Type two hyphens."
                        : "Write --NAME=VALUE, with quotes around a value that has spaces.");
    }
    return word.starts_with("--") ? std::vector{read_long_option(word, left)} : read_short_options(word, left);
}

bool looks_like_directive(std::string_view line) {
    const std::string_view rest = line.substr(std::min(line.find_first_not_of("# \t!"), line.size()));
    const Strings parts = words(rest);
    if (!trim(line).starts_with('#') || parts.size() < 2 || !parts[1].starts_with('-')) return false;
    // `#$` is Grid Engine's.
    return parts[0] == "$" || (parts[0].size() > 4 && !near_words(parts[0], {"sbatch"}).empty());
}

}  // namespace

Heading read_directives(std::string_view script, const std::string& name) {
    Heading heading;
    std::deque<Word> left;
    size_t number = 0;
    try {
        for (const std::string_view line : records(script)) {
            const bool in_heading = heading.length == number++ && (trim(line).empty() || trim(line).starts_with('#'));
            if (in_heading) heading.length = number;
            if (in_heading && (line.starts_with("#SBATCH") || line.starts_with("#SLURM -"))) {
                split_directive(line.substr(7), number, left);
            } else if (looks_like_directive(line)) {
                heading.dead_lines.push_back(number);
            } else if ((line.starts_with("#PBS ") || line.starts_with("#BSUB ")) && !contains(script, "--ignore-pbs")) {
                throw Error(Fault::usage, "sbatch reads #PBS and #BSUB lines, and jsub does not",
                            "Write it as #SBATCH, or add `#SBATCH --ignore-pbs`.");
            }
        }
        while (!left.empty()) {
            number = left.front().line;
            for (Option& option : read_word(take_value(left, ""), left))
                heading.directives.push_back({number, std::move(option)});
        }
    } catch (const Error& error) {
        throw Error(Fault::usage, fmt::format("{}:{}: {}", name, number, error.what()), error.hint());
    }
    return heading;
}

}  // namespace jsub::slurm
