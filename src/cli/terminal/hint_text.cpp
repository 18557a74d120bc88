#include "jsub/cli/terminal/hint_text.hpp"

#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

bool needs_cluster_option(std::string_view command) {
    const Strings parts = words(command);
    if (parts.empty() || parts.front().starts_with('-') || is_among("-C", parts)) return false;
    const std::string second = parts.size() > 1 ? parts[1] : "";
    // With a host, `init -C NAME` would replace that cluster.
    if (parts.front() == "init") return is_among(second, Strings{"", "--scheduler", "--micromamba"});
    return !is_among(parts.front(), Strings{"new", "add", "completion"}) &&
           (parts.front() != "config" || second != "use");
}

}  // namespace

std::string with_cluster_option(std::string_view text, const std::string& cluster) {
    constexpr std::string_view program = "jsub ";
    std::string result;
    for (size_t at = text.find(program); !cluster.empty() && at != std::string_view::npos; at = text.find(program)) {
        result += text.substr(0, at);
        const bool is_command = result.ends_with('`') || result.ends_with("&& ");
        result += program;
        text.remove_prefix(at + program.size());
        if (is_command && needs_cluster_option(text.substr(0, text.find_first_of("`&"))))
            result += "-C " + shell_quote(cluster) + ' ';
    }
    return result.append(text);
}

}  // namespace jsub::cli
