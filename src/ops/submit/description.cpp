#include "jsub/ops/submit/description.hpp"

#include "jsub/jobfile/arguments.hpp"
#include "jsub/jobfile/stored.hpp"
#include "jsub/jobfile/variables.hpp"
#include "jsub/metrics/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::ops {
namespace {

constexpr size_t longest_described_command = 1000;
constexpr size_t longest_described_setting = 100;
constexpr size_t most_described_settings = 40;

// Reading more than this twice would slow the submit.
constexpr backend::Amount most_read_for_code{.files = 500, .bytes = 4 << 20};

// The last ones are those of the command line.
Strings shortened(Strings settings) {
    settings.erase(settings.begin(),
                   settings.end() - static_cast<std::ptrdiff_t>(std::min(settings.size(), most_described_settings)));
    for (std::string& setting : settings) setting = fit_width(printable(setting), longest_described_setting);
    return settings;
}

std::string code_of(const project::Project& project, const backend::SnapshotUpload* upload) {
    if (upload == nullptr) return project.frozen ? project.frozen->code : "";
    const backend::Amount unsent = upload->unsent();
    if (unsent.files > most_read_for_code.files || unsent.bytes > most_read_for_code.bytes) return "";
    return short_hash(upload->digest()).substr(0, 5);
}

std::string end_of(const std::string& command) {
    size_t start = command.size() - std::min(command.size(), longest_described_command);
    // A character of UTF-8 stays whole.
    while (start > 0 && (command[start] & 0xc0) == 0x80) --start;
    return command.substr(start);
}

// Of the options, only the number of tasks and GPUs can change what a program computes.
std::string setting_of(jobfile::JobSpec spec) {
    spec.sweep = {};
    spec.chosen_cells = {};
    spec.note = spec.log = "";
    spec.pack = spec.max_parallel = 0;
    spec.resume.reset();
    if (spec.call) spec.call = {spec.call->function, "", ""};
    std::erase_if(spec.variables, jobfile::keeps_array_size);
    std::erase_if(spec.options, [](const slurm::Option& option) {
        return !option.name.starts_with("ntasks") && !option.name.starts_with("gpus") &&
               !is_among(option.name, Strings{"nodes", "gres", "chdir"});
    });
    return short_hash(jobfile::format_source(spec));
}

Strings sent_tables_of(const project::Project& project, const backend::SnapshotUpload* upload) {
    if (upload == nullptr) return project.frozen ? project.frozen->sent_tables : Strings{};
    Strings paths;
    for (const snapshot::File& file : upload->scan().files) {
        const std::string_view name = std::string_view(file.path).substr(file.path.rfind('/') + 1);
        if (paths.size() < most_described_settings && is_among(name, metrics::usual_metric_files))
            paths.push_back(file.path);
    }
    return paths;
}

}  // namespace

Strings describe_options(const std::vector<slurm::Option>& options) {
    slurm::Options merged;
    merged.set_all(options);
    Strings texts;
    for (const slurm::Option& option : merged.in_force())
        texts.push_back(option.name + (option.value ? '=' + *option.value : ""));
    return shortened(texts);
}

job::Description describe_job(const project::Project& project, const jobfile::JobSpec& spec,
                              const backend::SnapshotUpload* upload) {
    const std::string command = join(jobfile::show_entrypoint(spec), " ; ");
    const jobfile::Sweep arguments = spec.call ? spec.call->arguments : jobfile::Sweep{};
    Strings variables;
    for (const jobfile::Variable& variable : spec.variables) {
        if (variable.value && !jobfile::is_added_by_jsub(variable))
            variables.push_back(variable.name + '=' + *variable.value);
    }
    return {.note = spec.note,
            .command = end_of(command),
            .variables = shortened(variables),
            .axes = shortened(jobfile::describe_axes(spec.sweep)),
            .options = describe_options(spec.options),
            .code = code_of(project, upload),
            .setting = setting_of(spec),
            .has_loose_data = std::ranges::any_of(spec.datasets, &std::string::empty, &jobfile::Dataset::url),
            .sent_tables = sent_tables_of(project, upload),
            .is_call = spec.call.has_value(),
            .keys = arguments.keys,
            .values = arguments.cells.empty() ? Strings{} : arguments.cells.front(),
            .earlier_id = project.earlier_id};
}

}  // namespace jsub::ops
