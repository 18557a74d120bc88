#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/util/text.hpp"

namespace jsub::slurm {

/// One sbatch option under its long name.
struct Option {
    std::string name;
    std::optional<std::string> value = {};
    /// Takes the option away instead, whatever a weaker source says.
    bool removed = false;

    bool operator==(const Option&) const = default;
};

/// Reads an option as people write it: `nodes=2`, `--nodes 2`, `-N2`, `mem = 4G`, `exclusive`.
/// Throws a usage Error for a misspelt, refused or incomplete one.
Option parse_option(std::string_view text);

/// As `parse_option`, for a name and value that are already apart.
Option make_option(std::string_view name, std::optional<std::string_view> value);

/// Whether some release of sbatch has this option itself, as opposed to a site's plugin.
bool is_known_option(std::string_view name);

/// Whether it is one of jsub's own, which describe a rented VM.
bool is_vm_option(std::string_view name);

/// Whether jsub has something of its own in its place.
bool is_refused_option(std::string_view name);

/// sbatch options, in which a later one replaces an earlier one that it repeats or excludes.
class Options {
public:
    void set(const Option& option);
    void set_all(const std::vector<Option>& options);

    [[nodiscard]] bool has(std::string_view name) const;
    [[nodiscard]] std::optional<std::string> value(std::string_view name) const;

    /// The options in force, in the order in which they were first set.
    [[nodiscard]] std::vector<Option> in_force() const;

    /// The environment variables through which sbatch would override these options or bring removed ones back.
    [[nodiscard]] Strings overriding_variables() const;

private:
    std::vector<Option> options_;
};

/// The option as it follows `#SBATCH`, quoted by sbatch's rules, which are not the shell's.
std::string directive(const Option& option);

}  // namespace jsub::slurm
