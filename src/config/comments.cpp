#include "jsub/config/comments.hpp"

#include <yaml-cpp/yaml.h>

#include <map>

#include "jsub/util/plain_text.hpp"
#include "jsub/util/text.hpp"

namespace jsub::config {
namespace {

// Names each line by the first key or list item that starts on it.
void name_lines(const YAML::Node& node, const std::string& path, std::map<size_t, std::string>& names) {
    for (auto entry = node.begin(); node.IsMap() && entry != node.end(); ++entry) {
        const std::string name = path + '\n' + entry->first.Scalar();
        names.emplace(entry->first.Mark().line, name);
        name_lines(entry->second, name, names);
    }
    for (size_t i = 0; node.IsSequence() && i < node.size(); ++i)
        names.emplace(node[i].Mark().line, path + '\n' + node[i].Scalar());
}

// A `#` starts a comment if the text means the same without the rest of that line.
std::string comment_of(const std::string& text, std::string_view line, const std::string& meaning) {
    const auto start = static_cast<size_t>(line.data() - text.data());
    for (size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
        try {
            if (YAML::Dump(YAML::Load(std::string(text).erase(start + at, line.size() - at))) == meaning)
                return std::string(line.substr(at));
        } catch (const YAML::Exception&) {
            continue;
        }
    }
    return "";
}

struct Comments {
    /// An empty one is a blank line.
    Strings above;
    std::string beside;
    /// Whole lines that end a block, such as a setting that is commented out.
    std::string below = {};
};

bool ends_block(const std::vector<std::string_view>& lines, size_t number, const std::map<size_t, std::string>& names) {
    const auto next = names.upper_bound(number);
    return lines[number].find_first_not_of(' ') >
           (next == names.end() ? 0 : lines.at(next->first).find_first_not_of(' '));
}

// Those at the end of the text get the empty name.
std::map<std::string, Comments> find_comments(const std::string& text, const Strings& surviving) {
    const YAML::Node top = YAML::Load(text);
    const std::string meaning = YAML::Dump(top);
    std::map<size_t, std::string> names;
    name_lines(top, "", names);
    std::map<std::string, Comments> found;
    Strings waiting;
    std::string last_name;
    const auto lines = records(text);
    for (size_t number = 0; number < lines.size(); ++number) {
        const std::string comment = comment_of(text, lines[number], meaning);
        if (names.contains(number) && is_among(names[number], surviving) && !found.contains(names[number])) {
            last_name = names[number];
            found[last_name] = {std::exchange(waiting, {}), comment};
        } else if (waiting.empty() && !last_name.empty() && !comment.empty() && trim(lines[number]) == comment &&
                   ends_block(lines, number, names)) {
            found[last_name].below.append(lines[number]) += '\n';
        } else if (!comment.empty() || trim(lines[number]).empty()) {
            waiting.push_back(comment);
        }
    }
    found[""] = {waiting, ""};
    return found;
}

}  // namespace

std::string with_comments_of(const std::string& before, const std::string& after) {
    std::map<size_t, std::string> names;
    name_lines(YAML::Load(after), "", names);
    Strings surviving;
    for (const auto& [line, name] : names) surviving.push_back(name);
    auto comments = find_comments(with_plain_line_ends(before), surviving);

    std::string text;
    const auto lines = records(after);
    for (size_t number = 0; number < lines.size(); ++number) {
        const Comments own = names.contains(number) ? std::exchange(comments[names[number]], {}) : Comments{};
        const std::string indent(lines[number].find_first_not_of(' '), ' ');
        for (const std::string& comment : own.above) text += comment.empty() ? "\n" : indent + comment + '\n';
        text.append(lines[number]).append(own.beside.empty() ? "" : "  " + own.beside) += '\n' + own.below;
    }
    for (const std::string& comment : comments[""].above) text += comment + '\n';
    return text;
}

}  // namespace jsub::config
