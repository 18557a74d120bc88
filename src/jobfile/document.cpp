#include "jsub/jobfile/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>

#include <set>

#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/jobfile/shell_scanner.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/plain_text.hpp"

namespace jsub::jobfile {
namespace {

// Aliases can make a small file stand for a huge one.
constexpr size_t max_expanded_size = 4 * max_job_file_size;

std::string quoting_hint(std::string_view typed) {
    return fmt::format("Put it in quotes: - '{}'", replace_all(typed, "'", "''"));
}

// A scalar, or one `key: value` of scalars, as text. Anything bigger is no line of shell.
std::optional<std::string> flat_form(const YAML::Node& node) {
    if (node.IsScalar()) return node.Scalar();
    if (!node.IsMap() || node.size() != 1) return std::nullopt;
    const auto entry = *node.begin();
    if (!entry.first.IsScalar()) return std::nullopt;
    return entry.first.Scalar() + ": " + entry.second.Scalar();
}

bool is_whole_item(std::string_view typed, const YAML::Node& node) {
    try {
        const auto form = flat_form(node);
        return form && form == flat_form(YAML::Load(std::string(typed))) && !typed.starts_with('{') &&
               !typed.ends_with(':');
    } catch (const YAML::Exception&) {
        return false;
    }
}

}  // namespace

Document::Document(std::string text, std::string file_name) : text_(std::move(text)), file_name_(std::move(file_name)) {
    if (text_.size() > max_job_file_size) {
        throw Error(
            Fault::usage,
            fmt::format("{} is larger than {}, the limit for a job file", file_name_, format_size(max_job_file_size)),
            "Move long scripts and data into files of their own.");
    }
    text_ = with_plain_line_ends(text_);
    lines_ = split(text_, '\n');
    if (const auto fault = find_paste_fault(text_)) {
        YAML::Mark at;
        at.line = fault->line;
        at.column = fault->column;
        fail(at, fault->message, fault->hint);
    }

    for (YAML::Mark at; static_cast<size_t>(at.line) < lines_.size(); ++at.line) {
        if (!trim(line(at.line)).starts_with("- #SBATCH")) continue;
        at.column = static_cast<int>(line(at.line).find('#'));
        fail(at, "YAML reads this as a comment, so the option would be lost", "Remove `#SBATCH`.");
    }

    std::vector<YAML::Node> documents;
    try {
        documents = YAML::LoadAll(text_);
    } catch (const YAML::DeepRecursion& error) {
        fail(error.mark, "lists and mappings are nested too deeply", "A job file needs five levels at most.");
    } catch (const YAML::Exception& error) {
        fail_to_parse(error);
    }
    for (const YAML::Node& document : documents) {
        if (document.IsNull()) continue;
        if (!root_.IsNull())
            fail(document, "a second document starts here", "Remove the `---` above, or give each job a file.");
        root_.reset(document);
    }
}

std::string_view Document::line(int number) const {
    return number >= 0 && static_cast<size_t>(number) < lines_.size() ? lines_[number] : "";
}

std::string_view Document::rest_of_line(const YAML::Node& node) const {
    const std::string_view whole = line(node.Mark().line);
    return trim(whole.substr(std::min<size_t>(node.Mark().column, whole.size())));
}

void Document::fail(const YAML::Mark& at, const std::string& message, const std::string& hint) const {
    const int number = std::max(at.line, 0);
    const std::string_view before = line(number).substr(0, std::max(at.column, 0));
    const size_t column = display_width(printable_lines(before));
    std::string report = fmt::format("{}:{}:{}: {}", file_name_, number + 1, column + 1, message);
    if (const std::string shown = printable_lines(line(number)); !trim(shown).empty() && column < 100) {
        report += fmt::format("\n    {}\n    {}^", fit_width(shown, 110), std::string(column, ' '));
    }
    throw Error(Fault::usage, report, hint);
}

void Document::fail(const YAML::Node& at, const std::string& message, const std::string& hint) const {
    fail(at.Mark(), message, hint);
}

void Document::fail(const YAML::Node& from, std::string_view word, const Lookalike& found) const {
    const auto start = std::min<size_t>(from.Mark().pos, text_.size());
    const size_t word_start = text_.find(word, start);
    const size_t offset = text_.find(found.character, word_start != std::string::npos ? word_start : start);
    YAML::Mark at = from.Mark();
    if (offset != std::string::npos) {
        const std::string_view before = std::string_view(text_).substr(0, offset);
        at.line = static_cast<int>(std::ranges::count(before, '\n'));
        at.column = static_cast<int>(offset - (before.rfind('\n') + 1));
    }
    fail(at, found.error.what(), found.error.hint());
}

void Document::check_shell_words(const YAML::Node& at, std::string_view text) const {
    if (std::ranges::all_of(text, isascii)) return;
    ShellScanner scanner([&](const ShellToken& token) {
        if (token.kind != ShellToken::Kind::word) return;
        if (const auto found = find_lookalike_in_word(unquoted_part(token.text))) fail(at, token.text, *found);
    });
    for (const std::string_view line : records(text)) scanner.scan(line);
}

void Document::fail_to_parse(const YAML::Exception& error) const {
    YAML::Mark at = error.mark;
    for (int number = at.line; number >= std::max(at.line - 1, 0); --number) {
        const std::string_view text = line(number);
        const size_t tab = text.substr(0, text.find_first_not_of(" \t")).find('\t');
        if (tab == std::string_view::npos) continue;
        at.line = number;
        at.column = static_cast<int>(tab);
        fail(at, "this line is indented with a tab", "Indent with spaces.");
    }
    const std::string_view text = line(at.line);
    const bool inside_item = trim(text).starts_with("- ") && static_cast<size_t>(at.column) > text.find('-');
    fail(at, "this is not valid YAML: " + error.msg,
         inside_item
             ? quoting_hint(trim(trim(text).substr(2)))
             : "Check the indentation here and just above, and that each key has a colon and a space after it.");
}

void Document::spend(const YAML::Node& node) {
    spent_ += node.Scalar().size() + 1;
    if (spent_ > max_expanded_size) {
        fail(node, "aliases make this file larger than " + format_size(max_expanded_size), "Use fewer aliases.");
    }
}

std::vector<Document::Entry> Document::entries(const YAML::Node& node, std::string_view what) {
    if (!node.IsMap() && !node.IsNull()) {
        fail(node, fmt::format("{} must be lines of the form `key: value`", what),
             node.IsSequence() ? "Remove the dash before each key." : "Put a colon and a space after each key.");
    }
    std::vector<Entry> found;
    std::set<std::string> seen;
    for (const auto& entry : node) {
        const std::string key = text(entry.first);
        if (!seen.insert(key).second)
            fail(entry.first, fmt::format("'{}' is given twice", key), "Merge the two, or remove one.");
        found.push_back({entry.first, entry.second});
    }
    return found;
}

void Document::read_keys(const YAML::Node& node, std::string_view what, const std::vector<Key>& keys,
                         const std::function<std::string(const std::string&)>& explain) {
    Strings names;
    for (const Key& key : keys) names.push_back(key.name);
    for (const auto& [key, value] : entries(node, what)) {
        const std::string& name = key.Scalar();
        const auto known = std::ranges::find(keys, name, &Key::name);
        if (known == keys.end()) {
            std::string hint = explain ? explain(name) : "";
            if (hint.empty()) hint = did_you_mean(name, names, fmt::format("The keys here are {}.", join(names, ", ")));
            fail(key, fmt::format("unknown key '{}' in {}", name, what), hint);
        }
        if (!value.IsNull()) known->read(value);
    }
}

std::vector<YAML::Node> Document::items(const YAML::Node& node) {
    if (!node.IsSequence()) return node.IsNull() ? std::vector<YAML::Node>{} : std::vector{node};
    std::vector<YAML::Node> found;
    for (const YAML::Node& item : node) {
        spend(item);
        if (!item.IsNull()) found.push_back(item);
    }
    return found;
}

// Whether YAML has made one line of several.
bool Document::is_folded(const YAML::Node& node) const {
    const std::string_view typed = rest_of_line(node);
    const std::string_view value = node.Scalar();
    return typed.starts_with('>') || (!typed.empty() && value.size() > typed.size() && value.starts_with(typed));
}

std::string Document::scalar(const YAML::Node& node) {
    spend(node);
    if (contains(node.Scalar(), std::string_view("\0", 1))) fail(node, "this text holds a NUL character", "Remove it.");
    // yaml-cpp lets an open quote run to the end of the file.
    if (const std::string_view typed = rest_of_line(node); typed.starts_with('"') || typed.starts_with('\'')) {
        if (text_.find(typed.front(), typed.data() - text_.data() + 1) == std::string::npos) {
            fail(node, "this quote is never closed", "Close it on the same line.");
        }
    }
    YAML::Mark next = node.Mark();
    const std::string_view below = line(++next.line);
    if (is_folded(node) && trim(below).starts_with("- ")) {
        next.column = static_cast<int>(below.find('-'));
        fail(next, "this item is indented further than the one above, so YAML joins the two", "Line their dashes up.");
    }
    return node.Scalar();
}

std::string Document::text(const YAML::Node& node) {
    if (node.IsNull()) return "";
    if (!node.IsScalar()) {
        fail(node, fmt::format("expected one value here, not a {}", node.IsMap() ? "mapping" : "list"),
             "Check the indentation, and put text that holds `: ` or starts with a bracket in quotes.");
    }
    std::string value(trim(scalar(node)));
    const bool is_quoted = node.Tag() == "!";
    if (const auto space = find_odd_space(value); space && !is_quoted) fail(node, value, *space);
    if (contains(value, "\n")) fail(node, "expected one line here", "Make it a list, with a dash before each line.");
    return value;
}

Strings Document::texts(const YAML::Node& node) {
    Strings found;
    for (const YAML::Node& item : items(node)) found.push_back(text(item));
    std::erase(found, "");
    return found;
}

std::string Document::shell_text(const YAML::Node& node) {
    const std::string_view typed = rest_of_line(node);
    if (node.IsScalar()) {
        const std::string value = scalar(node);
        ShellScanner scanner;
        scanner.scan(value);
        const bool cut_at_hash =
            scanner.in_text() && typed.starts_with(value) && trim(typed.substr(value.size())).starts_with('#');
        if (!cut_at_hash && !typed.starts_with('!')) return is_folded(node) ? replace_all(value, " \\ ", " ") : value;
    }
    if (!is_whole_item(typed, node)) {
        fail(node, fmt::format("YAML does not read this as {}", node.IsScalar() ? "you typed it" : "one line of text"),
             quoting_hint(typed));
    }
    return std::string(ShellScanner().scan(typed));
}

}  // namespace jsub::jobfile
