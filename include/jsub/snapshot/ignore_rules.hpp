#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/util/text.hpp"

namespace jsub::snapshot {

enum class Verdict { drop, keep };

/// The lines of a `.jsubignore`, in git's syntax. Paths are relative to the project.
class IgnoreRules {
public:
    explicit IgnoreRules(std::string_view text = {});

    /// What the last rule that matches the path itself says.
    [[nodiscard]] std::optional<Verdict> judge(std::string_view path, bool is_folder) const;

    /// Whether a `!` rule spells out a path inside `folder`.
    [[nodiscard]] bool names_something_in(std::string_view folder) const;

    /// Whether a `!` rule has no slash, and so may match in any folder.
    [[nodiscard]] bool keeps_anywhere() const;

private:
    struct Rule {
        Strings parts;
        Verdict verdict = Verdict::drop;
        bool anchored = false;
        bool folders_only = false;
    };
    std::vector<Rule> rules_;
};

}  // namespace jsub::snapshot
