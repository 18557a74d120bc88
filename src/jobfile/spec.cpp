#include "jsub/jobfile/spec.hpp"

#include <fmt/format.h>

#include <map>

#include "jsub/jobfile/commands.hpp"
#include "jsub/jobfile/sections.hpp"

namespace jsub::jobfile {

std::string where_key_belongs(const std::string& key) {
    static const std::map<std::string, Strings> keys_by_place = {
        {"at the top level, with no indentation", {"entrypoint", "environment", "job", "datasets", "sweep"}},
        {"under `job:`", {"name", "general", "module", "env", "setup", "launcher", "resume", "workdir", "sweep_as"}},
        {"under `environment:`", {"channels", "dependencies", "file", "venv", "container", "binds", "flags"}},
        {"in the list under `dependencies:`", {"pip"}}};
    for (const auto& [place, keys] : keys_by_place) {
        if (is_among(key, keys)) return fmt::format("'{}' belongs {}.", key, place);
    }
    return slurm::is_known_option(key) ? "sbatch options belong under `job:` and `general:`." : "";
}

Strings read_commands(Document& document, const YAML::Node& node) {
    CommandJoiner joiner;
    YAML::Node start = node;
    for (const YAML::Node& item : document.items(node)) {
        if (joiner.is_whole()) start.reset(item);
        const std::string text = document.shell_text(item);
        document.at_place_of(item, [&] { joiner.add(text); });
    }
    Strings commands = document.at_place_of(start, [&] { return joiner.finish(); });
    for (const std::string& command : commands) document.check_shell_words(node, command);
    return commands;
}

JobSpec parse_job_file(const std::string& text, const std::string& file_name) {
    Document document(text, file_name);
    JobSpec spec;
    document.read_keys(
        document.root(), "the job file",
        {
            {"entrypoint", [&](const YAML::Node& node) { spec.entrypoint = read_commands(document, node); }},
            {"environment", [&](const YAML::Node& node) { spec.environment = read_environment(document, node); }},
            {"job", [&](const YAML::Node& node) { read_job(document, node, spec); }},
            {"sweep", [&](const YAML::Node& node) { spec.sweep = read_sweep(document, node); }},
            {"datasets", [&](const YAML::Node& node) { spec.datasets = read_datasets(document, node); }},
        },
        where_key_belongs);
    if (spec.entrypoint.empty()) {
        document.fail(document.root(), "the job has no entrypoint",
                      "Add the command to run, such as `entrypoint: python train.py`.");
    }
    return spec;
}

}  // namespace jsub::jobfile
