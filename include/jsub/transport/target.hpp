#pragma once

#include <chrono>
#include <string>

#include "jsub/util/text.hpp"

namespace jsub::transport {

/// A host, and how ssh reaches it. Whatever is empty is left to the user's ssh config.
struct Target {
    /// Empty for this machine, which needs no ssh.
    std::string host;
    std::string user = {};
    std::string key = {};
    std::string port = {};
    std::string jump = {};
    std::string ssh_config = {};
    /// Connections are shared only between callers that give the same scope.
    std::string scope = {};

    /// How long the link may be silent before it counts as dead.
    std::chrono::seconds timeout{40};
    /// Whether ssh has a terminal on which to ask for a password.
    bool can_prompt = false;

    /// How long a logged-in shell waits for the next call. With zero, none does.
    std::chrono::seconds keep_shell{0};
    /// The lines that each shell runs before a call.
    Strings setup = {};
    /// The scripts that the waiting shell gets ahead of any call, and the long texts that their inputs start with.
    /// A usual request then fits TCP's first window, and is not parsed again.
    std::vector<std::string_view> usual_scripts = {};
    std::vector<std::string_view> usual_texts = {};

    [[nodiscard]] bool is_local() const { return host.empty(); }
    [[nodiscard]] std::string name() const { return is_local() ? "this machine" : host; }

    /// The options that ssh needs to log in.
    [[nodiscard]] Strings ssh_options() const;
};

/// Throws what ssh's messages on a failed login mean, with what to type next.
[[noreturn]] void fail_login(const Target& target, std::string_view ssh_messages, bool had_terminal);

}  // namespace jsub::transport
