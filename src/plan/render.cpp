#include "jsub/plan/render.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <kainjow/mustache.hpp>

#include <set>

#include "jsub/config/settings.hpp"
#include "jsub/jobfile/hub_address.hpp"
#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/plan/launcher.hpp"
#include "jsub/plan/pipelines.hpp"
#include "jsub/plan/variables.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::plan {
namespace {

using Data = kainjow::mustache::data;

Data list_of(const Strings& texts) {
    Data list(Data::type::list);
    for (const std::string& text : texts) list.push_back(text);
    return list;
}

Data commands_of(Strings commands) {
    Strings items;
    bool judges_pipelines = true;
    for (std::string& command : commands) {
        // With pipefail off, a line may judge the pipeline above it, whose statuses do not outlast an item.
        if (!judges_pipelines && contains(command, "PIPESTATUS")) {
            items.back() += '\n' + command;
        } else {
            items.push_back(std::move(command));
        }
        judges_pipelines = judges_pipelines && !contains(items.back(), "+o pipefail");
    }
    return list_of(with_guarded_pipelines(std::move(items)));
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

Strings dataset_arguments(const jobfile::JobSpec& spec, const config::Profile& profile) {
    Strings lines;
    for (const jobfile::Dataset& dataset : spec.datasets) {
        const std::string scratch =
            dataset.stage ? ' ' + quote_value(config::get_setting(profile, "scratch").front()) : "";
        lines.push_back(shell_join({dataset.variable(), dataset.name}) + scratch);
    }
    return lines;
}

std::string container_arguments(const JobPlan& plan, const config::Profile& profile) {
    const jobfile::Environment& environment = plan.spec.environment;
    if (environment.kind() != jobfile::EnvironmentKind::container) return "";
    Strings arguments = {shell_quote(profile.runtime_path())};
    if (requests_gpus(plan.options) && !is_among("--nv", environment.flags) && !is_among("--rocm", environment.flags))
        arguments.emplace_back("--nv");
    std::set<std::string> predecessors;
    for (const jobfile::Variable& variable : plan.spec.variables) {
        if (variable.name.starts_with(after_prefix) && variable.value && predecessors.insert(*variable.value).second)
            arguments.push_back("--bind " + shell_quote(*variable.value));
    }
    for (const std::string& bind : environment.binds) arguments.push_back("--bind " + quote_value(bind));
    for (const std::string& flag : environment.flags) arguments.push_back(quote_value(flag));
    return join(arguments, " ");
}

// A value such as `$PATH:/x` must be worked out again from the image's own variables.
std::string container_variables(const jobfile::JobSpec& spec) {
    Strings kept = spec.call ? Strings{} : spec.sweep.keys;
    std::erase_if(kept, std::not_fn(is_variable_name));
    for (const jobfile::Variable& variable : spec.variables) {
        const bool refers = variable.value && variable.expands && contains(*variable.value, "$");
        kept.push_back(refers ? assignments({variable}).front() : variable.name);
    }
    return spec.environment.kind() != jobfile::EnvironmentKind::container ? "" : shell_join(kept);
}

void describe_tool(Data& data, const jobfile::JobSpec& spec) {
    const jobfile::Environment& environment = spec.environment;
    data.set("own_variables", unless_empty(environment.tool == "pixi" ? join(own_variable_names(spec), " ") : ""));
    const std::string folder = (fs::path(".") / environment.file).parent_path();
    data.set("uv", unless_empty(environment.tool == "uv" ? folder : ""));
    data.set("pixi", unless_empty(environment.tool == "pixi"
                                      ? shell_join({folder, environment.file, environment.pixi_environment})
                                      : ""));
    data.set("manifest_folder", unless_empty(environment.tool.empty() ? "" : folder));
    data.set("git_version",
             unless_empty(environment.git_description.empty() ? ""
                                                              : shell_quote(environment.git_description) + ' ' +
                                                                    shell_join(environment.versioned_folders)));
}

// A dry run has not asked the hub for the commit.
std::string hub_arguments(const jobfile::JobSpec& spec) {
    Strings arguments;
    for (const jobfile::Dataset& dataset : spec.datasets) {
        if (!jobfile::is_hub_address(dataset.url)) continue;
        const jobfile::HubAddress address = jobfile::parse_hub_address(dataset.url);
        append_all(arguments, {dataset.variable(), dataset.name, address.cache_folder(), address.revision,
                               dataset.commit.empty() ? "COMMIT" : dataset.commit});
    }
    return shell_join(arguments);
}

void describe_software(Data& data, const JobPlan& plan, const config::Profile& profile) {
    const jobfile::JobSpec& spec = plan.spec;
    const jobfile::Environment& environment = spec.environment;
    data.set("site_setup", list_of(profile.setup));
    data.set("gpus", Data(requests_gpus(plan.options)));
    const bool purges = !spec.modules.empty() && spec.modules.front() == "purge";
    data.set("purge", Data(purges));
    data.set("modules", unless_empty(shell_join({spec.modules.begin() + (purges ? 1 : 0), spec.modules.end()})));
    data.set("conda", unless_empty(environment.kind() != jobfile::EnvironmentKind::conda ? ""
                                   : environment.name.empty()                            ? "conda"
                                                              : printable(environment.name)));
    data.set("venv", Data(environment.kind() == jobfile::EnvironmentKind::venv));
    data.set("container", unless_empty(container_arguments(plan, profile)));
    data.set("pipeline_in_container", Data(environment.kind() == jobfile::EnvironmentKind::container &&
                                           !jobfile::outline_shell(join(spec.entrypoint, "\n")).pipelines.empty()));
    data.set("container_variables", unless_empty(container_variables(spec)));
    const std::string commands = join(spec.setup, "\n") + '\n' + join(spec.entrypoint, "\n");
    const bool runs_pip = environment.kind() == jobfile::EnvironmentKind::conda &&
                          (jobfile::runs_program(commands, "pip") || jobfile::runs_program(commands, "pip3"));
    data.set("own_user_site", Data((runs_pip && environment.has_packages()) || !environment.project_installs.empty()));
    data.set("project_installs", unless_empty(shell_join(environment.project_installs)));
    data.set("secrets",
             Data(std::ranges::any_of(spec.variables, [](const auto& variable) { return !variable.value; })));
    data.set("variables", list_of(assignments(spec.variables)));
}

}  // namespace

std::string render_script(const JobPlan& plan, const config::Profile& profile) {
    const jobfile::JobSpec& spec = plan.spec;
    const std::string& launcher = jobfile::launcher_names.at(static_cast<size_t>(plan.launcher));
    Data data("empty_line", "\n");
    data.set("directives", list_of(directives(plan.options)));
    data.set("user_folder", profile.user_folder());
    data.set("aliased_streams", unless_empty(aliased_streams(plan)));
    data.set("truncates_logs", Data(to_lower(plan.options.value("open-mode").value_or("")).starts_with('t')));
    data.set("datasets", list_of(dataset_arguments(spec, profile)));
    data.set("hub", unless_empty(hub_arguments(spec)));
    data.set("commit", unless_empty(plan.origin.commit));
    data.set("dirty", plan.origin.dirty ? "1" : "0");
    describe_software(data, plan, profile);
    describe_tool(data, spec);
    data.set("has_setup", Data(!spec.setup.empty()));
    data.set("setup", commands_of(spec.setup));
    data.set("start_folder", unless_empty(plan.start_folder.empty() ? "" : quote_value(plan.start_folder)));
    data.set("entrypoint", commands_of(spec.entrypoint));
    data.set("arguments", unless_empty(shell_join(spec.arguments)));
    data.set("shared", Data(spec.shares_workdir));
    data.set("continued_run", unless_empty(plan.continued_run));
    data.set("sweep", unless_empty(printable(join(spec.sweep.keys, ", "))));
    data.set("sweep_as", spec.call ? "none"
                                   : jobfile::sweep_style_names.at(
                                         static_cast<size_t>(spec.sweep_as.value_or(jobfile::SweepStyle::env))));
    data.set("chosen", unless_empty(fmt::to_string(fmt::join(spec.chosen_cells, ","))));
    data.set("pack", unless_empty(spec.pack > 1 ? std::to_string(spec.pack) : ""));
    data.set("cells", std::to_string(spec.sweep.cells.size()));
    if (spec.resume) {
        data.set("signal", spec.resume->signal);
        data.set("times", std::to_string(spec.resume->times));
        data.set("grace", std::to_string(spec.resume->grace));
    }
    if (plan.allocation != Allocation::for_entrypoint)
        data.set("allocation", plan.allocation == Allocation::owned ? "owned" : "kept");
    data.set(launcher, Data(true));
    data.set("master", Data(plan.has_master && spec.pack == 1));
    if (plan.relayed_signal) {
        data.set("relayed_signal", plan.relayed_signal->name);
        data.set("relay_to", plan.relayed_signal->is_for_shell ? "shell" : "program");
    }

    kainjow::mustache::mustache script{without_tag_lines(embedded("job/job.sbatch.mustache"))};
    script.set_custom_escape(shell_quote);
    return script.render(data);
}

}  // namespace jsub::plan
