#include "jsub/remote/target.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::remote {
namespace {

// A jump host's ssh gives the real reason, and the outer one then only says that the connection closed.
std::string failure_reason(std::string_view messages) {
    std::string reason = "ssh gave no reason";
    for (std::string_view line : records(messages)) {
        line = trim(line);
        const bool is_echo = contains(line, "UNKNOWN port 65535") || line.starts_with("kex_exchange") ||
                             line.starts_with("stdio forwarding");
        if (!line.empty() && !is_echo) reason = line.starts_with("ssh: ") ? line.substr(5) : line;
    }
    return printable(reason);
}

std::string key_removal_command(const Target& target, std::string_view messages) {
    for (const std::string_view line : records(messages)) {
        if (trim(line).starts_with("ssh-keygen -f ")) return printable(trim(line));
    }
    return "ssh-keygen -R " + shell_quote(target.host);
}

}  // namespace

Strings Target::ssh_options() const {
    Strings options;
    for (const auto& [flag, value] :
         {std::pair{"-F", ssh_config}, {"-l", user}, {"-i", key}, {"-p", port}, {"-J", jump}}) {
        if (!value.empty()) options.insert(options.end(), {flag, value});
    }
    return options;
}

Error login_error(const Target& target, std::string_view ssh_messages, bool had_terminal) {
    Strings by_hand = target.ssh_options();
    by_hand.push_back(target.host);
    const std::string ssh = "ssh " + shell_join(by_hand);

    if (contains(ssh_messages, "HOST IDENTIFICATION HAS CHANGED")) {
        return {Fault::unreachable, fmt::format("the host key of {} has changed, so jsub sent nothing", target.host),
                fmt::format("Ask the site whether that is expected. If it is, run `{}`, then `{}`.",
                            key_removal_command(target, ssh_messages), ssh)};
    }
    if (contains(ssh_messages, "Host key verification failed")) {
        return {Fault::unreachable, fmt::format("the host key of {} is not known yet", target.host),
                fmt::format("Run `{}` once in a terminal, to check the key and accept it.", ssh)};
    }
    const std::string reason = failure_reason(ssh_messages);
    if (!contains(reason, "Permission denied (") && !contains(reason, "authentication failures")) {
        return {Fault::unreachable, fmt::format("cannot reach {}: {}", target.host, reason),
                fmt::format("Check the name, your network and any VPN; `{}` must work.", ssh)};
    }
    const bool would_ask = contains(reason, "keyboard-interactive") || contains(reason, "password");
    return {Fault::unreachable, fmt::format("cannot log in to {}: {}", target.host, reason),
            would_ask && !had_terminal
                ? "The login needs an answer from you. Run `jsub ps` in a terminal; later commands share that login."
                : fmt::format("Set your user name and key with `jsub config -u USER -f KEY`; `{}` must work.", ssh)};
}

}  // namespace jsub::remote
