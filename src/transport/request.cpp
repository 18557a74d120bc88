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

std::string quote_input(std::string_view value, const std::vector<std::string_view>& usual_texts) {
    for (size_t i = 0; i < usual_texts.size(); ++i) {
        if (value.starts_with(usual_texts[i]))
            return fmt::format("${{jsub_texts[{}]}}{}", i, shell_quote(value.substr(usual_texts[i].size())));
    }
    return shell_quote(value);
}

std::string assignments(const Inputs& inputs, const std::vector<std::string_view>& usual_texts = {}) {
    std::string text;
    for (const auto& [name, value] : inputs) {
        const auto* list = std::get_if<Strings>(&value);
        text += fmt::format(
            "in_{}={}\n", name,
            list != nullptr ? '(' + shell_join(*list) + ')' : quote_input(std::get<std::string>(value), usual_texts));
    }
    if (contains(text, std::string_view("\0", 1)))
        throw Error(Fault::usage, "a name or value holds a NUL character", "Remove it.");
    return text;
}

std::string serving(std::string_view script) {
    return std::string(script) + protocol_script("serve");
}

std::string with_first_stage(const Request& request, const std::string& marker, const std::string& body) {
    const std::string script = shell_join(argument_words(request, marker)) + '\n' + body;
    return std::string(lines_for_start_up_files) +
           replace_all(protocol_script("first_stage"), "LENGTH", std::to_string(script.size())) + '\0' + script;
}

std::string command_line(const std::string& loader, Shell shell) {
    const std::string line(trim(protocol_script(loader)));
    return shell == Shell::plain ? replace_all(line, " -lc ", " -c ") : line;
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
    return with_first_stage(request, marker, assignments(request.copy_inputs) + stored_script(request));
}

std::string waiting_shell_command() {
    return fmt::format("{}; exec {}", trim(protocol_script("first_environment")), loader_command(Shell::login));
}

std::string waiting_shell_input(const Target& target) {
    // The laptop ends it first, unless that sleeps.
    const auto idle = target.keep_shell + std::chrono::seconds(10);
    std::string script =
        protocol_script("arguments") + assignments({{"setup", target.setup}, {"idle", std::to_string(idle.count())}});
    for (size_t i = 0; i < target.usual_scripts.size(); ++i)
        script += fmt::format("jsub_script_{}() {{\n{}serve_request\n}}\n", i, target.usual_scripts[i]);
    script += fmt::format("jsub_texts=({})\n", shell_join({target.usual_texts.begin(), target.usual_texts.end()}));
    for (const char* name : {"common", "login_trace", "login_words", "login_tools", "login_loops", "login_inputs",
                             "start_up_files", "waiting"})
        script += protocol_script(name);
    return with_first_stage({}, "", script);
}

std::string waiting_shell_wake_up(std::string_view script, const Target& target) {
    const auto usual = std::ranges::find(target.usual_scripts, script);
    return (usual == target.usual_scripts.end() ? "" : std::to_string(usual - target.usual_scripts.begin())) + '\n';
}

std::string waiting_shell_request(const Request& request, const std::string& marker, const Target& target,
                                  std::string_view loaded) {
    const bool is_loaded = request.script == loaded && is_among(loaded, target.usual_scripts);
    const std::string script = protocol_script("arguments") + assignments(request.inputs, target.usual_texts) +
                               serving(is_loaded ? "" : request.script);
    return fmt::format("{} {} {}\n{}", request.options.has_input() ? "last" : "more", script.size(),
                       shell_join(argument_words(request, marker)), script);
}

std::string stored_script(const Request& request) {
    return protocol_script("arguments") + assignments(request.inputs) + serving(request.script);
}

std::string terminal_script(const Request& request) {
    return assignments(request.inputs).append(request.script) + protocol_script("terminal");
}

std::string terminal_loader_command(const std::string& path, Shell shell) {
    return replace_all(command_line("terminal_loader", shell), "PATH", replace_all(printf_escape(path), "!", "\\x21"));
}

std::string stored_command(const Request& request, const std::string& path, const std::string& marker) {
    return fmt::format("bash --norc {} {}", shell_quote(path), shell_join(argument_words(request, marker)));
}

}  // namespace jsub::transport
