#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace jsub {

/// The kinds of failure. Each value is the exit status that reports it.
enum class Fault { failed = 1, usage = 2, unreachable = 3, interrupted = 130 };

/// A failure to show the user: what happened and where, and as `hint` the next thing to type.
class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& message, std::string hint = {})
        : std::runtime_error(message), fault_(fault), hint_(std::move(hint)) {}

    [[nodiscard]] Fault fault() const { return fault_; }
    [[nodiscard]] const std::string& hint() const { return hint_; }

private:
    Fault fault_;
    std::string hint_;
};

/// Throws an Error that reads "`action`: the reason in errno".
[[noreturn]] void throw_errno(const std::string& action);

}  // namespace jsub
