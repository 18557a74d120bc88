#include "jsub/transport/request.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::transport {
namespace {

Strings argument_words(const Request& request, const std::string& marker) {
    Strings words = {"in_marker=" + marker};
    for (const auto& [name, value] : request.arguments) words.push_back(fmt::format("in_{}={}", name, value));
    return words;
}

// Comments and indentation stay behind.
std::string script_text(const std::string& name) {
    std::string text;
    for (std::string_view line : records(embedded("remote/" + name + ".sh"))) {
        line = trim(line);
        if (!line.empty() && !line.starts_with('#')) text.append(line) += '\n';
    }
    return text;
}

}  // namespace

Error script_error(const Reply& reply) {
    const std::string stray = last_lines(reply["stderr"]);
    if (!reply.has("error"))
        return {Fault::failed, "on the cluster: " + (stray.empty() ? "jsub's script failed" : stray)};
    const auto parts = split(reply["error"], '\0', 2);
    return {Fault::failed, printable_lines(parts.front()) + (stray.empty() ? "" : '\n' + stray),
            printable_lines(parts.back())};
}

std::string loader_command(Shell shell) {
    const std::string line(trim(script_text("loader")));
    return shell == Shell::login ? line : replace_all(line, " -lc ", " -c ");
}

std::string loader_input(const Request& request, const std::string& marker) {
    const std::string script = shell_join(argument_words(request, marker)) + '\n' + stored_script(request);
    // A start-up file that reads a few lines gets only empty ones.
    return std::string(16, '\n') + replace_all(script_text("first_stage"), "LENGTH", std::to_string(script.size())) +
           '\0' + script;
}

std::string script_body(const Request& request) {
    std::string text = script_text("common");
    for (const auto& [name, value] : request.inputs) {
        const auto* list = std::get_if<Strings>(&value);
        text +=
            fmt::format("in_{}={}\n", name,
                        list != nullptr ? '(' + shell_join(*list) + ')' : shell_quote(std::get<std::string>(value)));
    }
    if (contains(text, std::string_view("\0", 1)))
        throw Error(Fault::usage, "a name or value holds a NUL character", "Remove it.");
    for (const std::string& name : request.scripts) text += script_text(name);
    return text;
}

std::string stored_script(const Request& request) {
    return script_text("arguments") + script_body(request) + script_text("serve");
}

std::string terminal_loader_command(const std::string& path) {
    return replace_all(trim(script_text("terminal_loader")), "PATH", replace_all(printf_escape(path), "!", "\\x21"));
}

std::string stored_command(const Request& request, const std::string& path, const std::string& marker) {
    return fmt::format("bash --norc {} {}", shell_quote(path), shell_join(argument_words(request, marker)));
}

}  // namespace jsub::transport
