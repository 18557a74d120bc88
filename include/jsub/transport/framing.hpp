#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace jsub::transport {

/// Splits a reply into its sections as it arrives. Each starts with a line that holds the call's marker and a name.
/// What comes before the first is a start-up file's noise, and the one named `end STATUS` closes the reply.
class ReplyParser {
public:
    /// Gets each piece of a section, starting with an empty one.
    using OnSection = std::function<void(const std::string& name, std::string_view bytes)>;

    ReplyParser(const std::string& marker, OnSection on_section);

    void feed(std::string_view bytes);

    [[nodiscard]] bool begun() const { return !section_.empty(); }
    /// The script's exit status, once the reply is whole.
    [[nodiscard]] std::optional<int> status() const { return status_; }
    /// The last of what came before the first section.
    [[nodiscard]] const std::string& noise() const { return noise_; }

private:
    void emit(std::string_view bytes);
    [[nodiscard]] size_t find_heading(std::string_view bytes) const;

    std::string heading_;
    OnSection on_section_;
    std::string section_;
    std::string unfinished_;
    std::string noise_;
    std::optional<int> status_;
};

}  // namespace jsub::transport
