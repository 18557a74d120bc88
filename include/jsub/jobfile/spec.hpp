#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jsub/slurm/options.hpp"
#include "jsub/util/text.hpp"

namespace jsub::jobfile {

struct Variable {
    std::string name;
    /// None for a secret, whose value comes from the laptop's environment.
    std::optional<std::string> value = {};
    /// Whether `$NAME` in the value stands for that variable.
    bool expands = true;

    bool operator==(const Variable&) const = default;
};

struct Environment {
    std::string name;
    Strings channels;
    Strings dependencies;
    Strings pip;
    /// The file has `dependencies: ["{}"]`.
    bool create_if_missing = false;

    [[nodiscard]] bool needs_build() const { return !dependencies.empty() || !pip.empty(); }
    [[nodiscard]] bool is_wanted() const { return needs_build() || !name.empty(); }
    bool operator==(const Environment&) const = default;
};

struct Dataset {
    std::string name;

    /// `JSUB_DATASET_<NAME>`
    [[nodiscard]] std::string variable() const;
    bool operator==(const Dataset&) const = default;
};

/// A job as its file describes it.
struct JobSpec {
    /// Whole shell commands, with continued items joined. So is `setup`.
    Strings entrypoint;
    Strings setup;
    std::string name;
    std::string log;
    std::vector<slurm::Option> options;
    Strings modules;
    std::vector<Variable> variables;
    Environment environment;
    std::vector<Dataset> datasets;

    bool operator==(const JobSpec&) const = default;
};

constexpr size_t max_job_file_size = 1 << 20;

/// Reads a job file. A fault in it is a usage Error that starts with `file_name`, the line and the column.
JobSpec parse_job_file(const std::string& text, const std::string& file_name);

}  // namespace jsub::jobfile
