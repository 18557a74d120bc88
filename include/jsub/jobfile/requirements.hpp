#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "jsub/util/text.hpp"

namespace jsub::jobfile {

/// The lines of a pip requirements file, joined where they continue, and without comments.
Strings requirement_lines(std::string_view text);

/// A requirement that names something by a relative path.
struct LocalRequirement {
    /// `-r`, `-c`, `-f` or `-e`, or empty for a plain requirement.
    std::string option;
    std::string path;
    /// Extras, markers and hashes.
    std::string suffix;

    /// The requirement as a line again, for another path.
    [[nodiscard]] std::string line_for(const std::string& other_path) const;
    bool operator==(const LocalRequirement&) const = default;
};

std::optional<LocalRequirement> parse_local_requirement(std::string_view line);

/// Whether the line says where pip looks for packages.
bool is_index_option(std::string_view line);

/// The package that a conda or pip specification is about, in lower case.
std::string package_name(std::string_view specification);

}  // namespace jsub::jobfile
