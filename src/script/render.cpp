#include "jsub/script/render.hpp"

#include <kainjow/mustache.hpp>

#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::script {
namespace {

using Data = kainjow::mustache::data;

Data list_of(const Strings& texts) {
    Data list(Data::type::list);
    for (const std::string& text : texts) list.push_back(text);
    return list;
}

// A section that is left out when `text` is empty.
Data unless_empty(const std::string& text) {
    return text.empty() ? Data(false) : Data(text);
}

std::string quote_value(std::string_view value) {
    const bool in_home = value == "~" || value.starts_with("~/");
    return shell_quote_keeping_variables(in_home ? "${HOME}" + std::string(value.substr(1)) : std::string(value));
}

Strings assignments(const std::vector<jobfile::Variable>& variables) {
    Strings found;
    for (const auto& [name, value, expands] : variables) {
        if (value) found.push_back(name + '=' + (expands ? quote_value(*value) : shell_quote(*value)));
    }
    return found;
}

Strings directives(const slurm::Options& options) {
    Strings lines;
    for (const slurm::Option& option : options.in_force()) lines.push_back(slurm::directive(option));
    return lines;
}

std::string aliased_streams(const JobPlan& plan) {
    Strings streams;
    if (plan.output.has_alias) streams.emplace_back("stdout");
    if (plan.error && plan.error->has_alias) streams.emplace_back("stderr");
    return join(streams, " ");
}

// The library leaves an empty line for a tag that stands alone, and swallows a real one that follows a tag.
std::string without_tag_lines(std::string_view text) {
    std::string result;
    for (const std::string_view line : records(text)) {
        const bool is_lone_tag = (line.starts_with("{{#") || line.starts_with("{{/") || line.starts_with("{{^")) &&
                                 line.find("}}") == line.size() - 2;
        result.append(line).append(is_lone_tag ? "" : line.empty() ? "{{{empty_line}}}" : "\n");
    }
    return result;
}

}  // namespace

std::string dataset_path(const jobfile::Dataset& dataset, const config::Profile& profile) {
    return profile.resolve(profile.dataset_dir, profile.resolve("~", "")) + '/' + dataset.name;
}

std::string render_script(const JobPlan& plan, const config::Profile& profile) {
    const jobfile::JobSpec& spec = plan.spec;
    Strings datasets;
    for (const auto& dataset : spec.datasets)
        datasets.push_back(dataset.variable() + '=' + shell_quote(dataset_path(dataset, profile)));
    const bool has_secrets = std::ranges::any_of(spec.variables, [](const auto& variable) { return !variable.value; });
    const std::string environment = spec.environment.name.empty() ? "conda" : printable(spec.environment.name);

    Data data("empty_line", "\n");
    data.set("directives", list_of(directives(plan.options)));
    data.set("user_folder", profile.user_folder());
    data.set("datasets", list_of(datasets));
    data.set("aliased_streams", unless_empty(aliased_streams(plan)));
    data.set("site_setup", list_of(profile.setup));
    data.set("modules", unless_empty(shell_join(spec.modules)));
    data.set("environment", unless_empty(spec.environment.is_wanted() ? environment : ""));
    data.set("secrets", Data(has_secrets));
    data.set("variables", list_of(assignments(spec.variables)));
    data.set("has_setup", Data(!spec.setup.empty()));
    data.set("setup", list_of(spec.setup));
    data.set("start_folder", unless_empty(plan.start_folder.empty() ? "" : quote_value(plan.start_folder)));
    data.set("entrypoint", list_of(spec.entrypoint));
    data.set("cpus_per_task", unless_empty(plan.options.value("cpus-per-task").value_or("")));

    kainjow::mustache::mustache script{without_tag_lines(embedded("job/job.sbatch.mustache"))};
    script.set_custom_escape(shell_quote);
    return script.render(data);
}

std::string runtime_helpers() {
    std::string text;
    for (const char* name : {"job/supervise.sh", "job/unpack.sh", "job/environment.sh", "job/launch.sh"})
        text += embedded(name);
    return text;
}

}  // namespace jsub::script
