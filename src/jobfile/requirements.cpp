#include "jsub/jobfile/requirements.hpp"

#include <array>
#include <utility>

#include "jsub/util/plain_text.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::jobfile {
namespace {

// Takes an option that has a path off the front of `line`, and gives its short form.
std::string take_path_option(std::string_view& line) {
    constexpr std::array<std::pair<std::string_view, std::string_view>, 4> options = {
        {{"--requirement", "-r"}, {"--constraint", "-c"}, {"--find-links", "-f"}, {"--editable", "-e"}}};
    for (const auto& [name, letter] : options) {
        if (!line.starts_with(name) && !line.starts_with(letter)) continue;
        line.remove_prefix(line.starts_with(name) ? name.size() : letter.size());
        line = unquote(trim(line.substr(line.starts_with('=') ? 1 : 0)));
        return std::string(letter);
    }
    return "";
}

bool looks_like_path(std::string_view text) {
    return text.starts_with('.') || contains(text, "/") || text.ends_with(".whl") || text.ends_with(".tar.gz") ||
           text.ends_with(".zip");
}

}  // namespace

Strings requirement_lines(std::string_view text) {
    const std::string plain = with_plain_line_ends(text);
    Strings lines;
    std::string joined;
    for (std::string_view line : split(plain, '\n')) {
        line = trim(line);
        line = line.starts_with('#') ? "" : trim(line.substr(0, std::min(line.find(" #"), line.find("\t#"))));
        const bool continues = line.ends_with('\\');
        joined += line.substr(0, line.size() - (continues ? 1 : 0));
        if (!continues && !joined.empty()) lines.emplace_back(trim(std::exchange(joined, {})));
    }
    if (!joined.empty()) lines.emplace_back(trim(joined));
    return lines;
}

std::string LocalRequirement::line_for(const std::string& other_path) const {
    const std::string target = other_path == "." ? "." : "./" + other_path;
    // pip splits an option's value as a shell would, and takes a plain requirement as it stands.
    return option.empty() ? target + suffix : option + ' ' + shell_quote(target + suffix);
}

std::optional<LocalRequirement> parse_local_requirement(std::string_view line) {
    LocalRequirement local;
    local.option = take_path_option(line);
    if (line.starts_with('-') || contains(line, "://")) return std::nullopt;
    if (const size_t at = line.find('@'); local.option.empty() && at < line.find('/')) line = trim(line.substr(at + 1));
    const bool is_file_url = line.starts_with("file:");
    if (is_file_url) line.remove_prefix(5);

    const size_t end = std::min({line.find_first_of("[;"), line.find(" --"), line.size()});
    local.path = trim(line.substr(0, end));
    local.suffix = line.substr(local.path.size());
    const bool is_elsewhere =
        local.path.empty() || contains("/~$", local.path.substr(0, 1)) || local.path.starts_with("git+");
    if (is_elsewhere || (local.option.empty() && !is_file_url && !looks_like_path(local.path))) return std::nullopt;
    return local;
}

bool is_index_option(std::string_view line) {
    constexpr std::array options = {"-i",         "-f",           "--index-url",    "--extra-index-url",
                                    "--no-index", "--find-links", "--trusted-host", "--pre"};
    return std::ranges::any_of(options, [&](const char* option) { return line.starts_with(option); });
}

std::string package_name(std::string_view specification) {
    if (const size_t channel = specification.find("::"); channel != std::string_view::npos)
        specification.remove_prefix(channel + 2);
    if (specification.starts_with('-') || looks_like_path(specification)) return std::string(specification);
    return replace_all(to_lower(specification.substr(0, specification.find_first_of("=<>!~[ ;@"))), "_", "-");
}

}  // namespace jsub::jobfile
