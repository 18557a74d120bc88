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

std::string protocol_script(const std::string& name) {
    return std::string(embedded("protocol/" + name + ".sh"));
}

std::string script_with_inputs(const Request& request) {
    std::string text;
    for (const auto& [name, value] : request.inputs) {
        const auto* list = std::get_if<Strings>(&value);
        text +=
            fmt::format("in_{}={}\n", name,
                        list != nullptr ? '(' + shell_join(*list) + ')' : shell_quote(std::get<std::string>(value)));
    }
    if (contains(text, std::string_view("\0", 1)))
        throw Error(Fault::usage, "a name or value holds a NUL character", "Remove it.");
    return text.append(request.script);
}

std::string with_first_stage(const Request& request, const std::string& marker, const std::string& body) {
    const std::string script = shell_join(argument_words(request, marker)) + '\n' + body;
    // A start-up file that reads a few lines gets only empty ones.
    return std::string(16, '\n') +
           replace_all(protocol_script("first_stage"), "LENGTH", std::to_string(script.size())) + '\0' + script;
}

std::string command_line(const std::string& loader, Shell shell) {
    const std::string line(trim(protocol_script(loader)));
    return shell == Shell::login ? line : replace_all(line, " -lc ", " -c ");
}

}  // namespace

std::string stray_output(const Reply& reply) {
    return reply.contains("stderr") ? last_lines(reply.at("stderr")) : "";
}

Error script_error(Reply reply) {
    const std::string stray = stray_output(reply);
    const auto parts = split(reply["error"], '\0', 3);
    if (parts.size() < 3) return {Fault::failed, "on the cluster: " + (stray.empty() ? "jsub's script failed" : stray)};
    return {parse_fault(parts[2]), printable_lines(parts[0]) + (stray.empty() ? "" : '\n' + stray),
            printable_lines(parts[1])};
}

void throw_if_failed(const Reply& reply) {
    if (reply.contains("error")) throw script_error(reply);
}

std::string loader_command(Shell shell) {
    return command_line("loader", shell);
}

std::string loader_input(const Request& request, const std::string& marker) {
    return with_first_stage(request, marker, stored_script(request));
}

std::string waiting_shell_input(const Target& target, const std::string& marker) {
    // The laptop ends it first, unless that sleeps.
    const auto idle = target.keep_shell + std::chrono::seconds(10);
    const std::string script =
        protocol_script("common") + protocol_script("start_up_files") + protocol_script("waiting");
    const Request request{.script = script,
                          .inputs = {{"setup", target.setup}, {"idle", std::to_string(idle.count())}}};
    return with_first_stage(request, marker, protocol_script("arguments") + script_with_inputs(request));
}

std::string waiting_shell_request(const Request& request, const std::string& marker) {
    const std::string script = stored_script(request);
    return fmt::format("{} {} {}\n{}", request.options.has_input() ? "last" : "more", script.size(),
                       shell_join(argument_words(request, marker)), script);
}

std::string stored_script(const Request& request) {
    return protocol_script("arguments") + script_with_inputs(request) + protocol_script("serve");
}

std::string terminal_script(const Request& request) {
    return script_with_inputs(request) + protocol_script("terminal");
}

std::string terminal_loader_command(const std::string& path, Shell shell) {
    return replace_all(command_line("terminal_loader", shell), "PATH", replace_all(printf_escape(path), "!", "\\x21"));
}

std::string stored_command(const Request& request, const std::string& path, const std::string& marker) {
    return fmt::format("bash --norc {} {}", shell_quote(path), shell_join(argument_words(request, marker)));
}

}  // namespace jsub::transport
