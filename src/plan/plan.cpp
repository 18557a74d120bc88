#include "jsub/plan/plan.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "jsub/jobfile/arguments.hpp"
#include "jsub/jobfile/variables.hpp"
#include "jsub/plan/arrays.hpp"
#include "jsub/plan/fitting.hpp"
#include "jsub/plan/launcher.hpp"
#include "jsub/plan/variables.hpp"
#include "jsub/slurm/log_pattern.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::plan {
namespace {

using Folders = std::map<std::string, std::string>;

Folders folder_variables(const config::Profile& profile, const std::string& work_folder) {
    return {{"JSUB_WORKDIR", work_folder},           {"TACC_WORKDIR", work_folder},
            {"JSUB_USERDIR", profile.user_folder()}, {"TACC_USERDIR", profile.user_folder()},
            {"JSUB_LOGDIR", profile.log_folder()},   {"TACC_SLURM_USERLOG", profile.log_folder()}};
}

// Expands `$NAME` and `${NAME}` where `values` has the name. All else stays.
std::string expand_variables(std::string_view text, const Folders& values) {
    std::string expanded;
    for (size_t at = text.find('$'); at != std::string_view::npos; at = text.find('$')) {
        const bool braced = text.substr(at).starts_with("${");
        const size_t start = at + (braced ? 2 : 1);
        const size_t end = start + variable_name_length(text.substr(start));
        const auto value = values.find(std::string(text.substr(start, end - start)));
        const bool known = value != values.end() && (!braced || text.substr(end).starts_with('}'));
        expanded.append(text.substr(0, known ? at : start)).append(known ? value->second : "");
        text.remove_prefix(known ? end + (braced ? 1 : 0) : start);
    }
    return expanded.append(text);
}

void check_log_name(const std::string& given, const Folders& known) {
    Folders blanks = known;
    Strings names;
    for (auto& [name, value] : blanks) {
        names.push_back(name);
        value.clear();
    }
    const std::string rest = expand_variables(given, blanks);
    for (size_t at = rest.find('$'); at != std::string::npos; at = rest.find('$', at + 1)) {
        const std::string after = rest.substr(at + (rest.substr(at, 2) == "${" ? 2 : 1));
        const std::string name = after.substr(0, variable_name_length(after));
        if (name.empty()) continue;
        throw Error(
            Fault::usage, fmt::format("${} has no value in the log name '{}'", name, given),
            did_you_mean(name, names, "Use ${JSUB_LOGDIR}, ${JSUB_USERDIR}, ${JSUB_WORKDIR}, or %j for the job's id."));
    }
    if (contains(given, "\\")) {
        throw Error(Fault::usage, fmt::format("the log name '{}' has a backslash", given), "Use / between folders.");
    }
}

LogPlan plan_log(const std::string& given, const JobPlan& plan, const config::Profile& profile) {
    if (given == "/dev/null") return {given};
    Folders values = folder_variables(profile, plan.work_folder);
    values.insert({{"HOME", profile.in_home("~")}, {"USER", profile.found.account}});
    check_log_name(given, values);
    for (auto& [name, value] : values) value = slurm::literal_pattern(value);

    // A job's name may hold anything, and Slurm gives up on a pattern that has a backslash.
    slurm::PatternValues known = {{'x', replace_all(replace_all(plan.name, "/", "_"), "\\", "_")}};
    if (!profile.found.account.empty()) known['u'] = profile.found.account;
    const std::string name = slurm::fill_pattern(expand_variables(given, values), known);
    std::string pattern = profile.resolve(name, values.at("JSUB_LOGDIR"));
    const bool is_array = plan.options.has("array");
    if (given.ends_with('/')) pattern += is_array ? "/slurm-%A_%a.out" : "/slurm-%j.out";

    const std::string letters = slurm::pattern_letters(pattern);
    // The parts of a large sweep share a work folder, and their indexes repeat.
    const bool own_to_job =
        contains(letters, "A") || (plan.allocations == 0 && pattern.starts_with(values.at("JSUB_WORKDIR") + '/'));
    if (contains(to_lower(letters), "j") || (own_to_job && (!is_array || contains(letters, "a")))) return {pattern};
    return {pattern + (is_array ? ".%A_%a" : ".%j"), plan.spec.pack == 1};
}

slurm::Options merge_options(const jobfile::JobSpec& spec, const config::Profile& profile,
                             const std::string& default_name) {
    slurm::Options options;
    options.set({"job-name", default_name});
    for (const auto& [name, value] : profile.defaults) {
        try {
            options.set(slurm::make_option(name, value));
        } catch (const Error& error) {
            throw Error(Fault::usage, fmt::format("in the defaults of cluster {}: {}", profile.name, error.what()),
                        fmt::format("{} `jsub config unset defaults.{}` removes it.", error.hint(), name));
        }
    }
    if (!spec.name.empty()) options.set({"job-name", spec.name});
    if (!spec.log.empty()) options.set({"output", spec.log});
    options.set_all(spec.options);
    if (!options.has("job-name")) options.set({"job-name", default_name});
    return options;
}

void plan_logs(JobPlan& plan, const config::Profile& profile) {
    plan.output = plan_log(plan.options.value("output").value_or("./"), plan, profile);
    plan.options.set({"output", slurm::pattern_to_open(plan.output.pattern)});
    if (const auto given = plan.options.value("error")) plan.error = plan_log(*given, plan, profile);
    if (plan.error && plan.error->pattern == plan.output.pattern) plan.error.reset();
    plan.options.set(plan.error ? slurm::Option{"error", slurm::pattern_to_open(plan.error->pattern)}
                                : slurm::Option{"error", {}, true});
    // Otherwise a requeue would wipe the earlier attempts.
    if (!plan.options.has("open-mode")) plan.options.set({"open-mode", "append"});
}

}  // namespace

jobfile::JobSpec apply_overrides(jobfile::JobSpec spec, const Overrides& overrides) {
    if (spec.call && (!overrides.arguments.empty() || !overrides.sweeps.empty() || overrides.sweep_as)) {
        throw Error(
            Fault::usage,
            printable(fmt::format("the job calls {}, which has its arguments from Python", spec.call->function)),
            "Launch it from there with the others.");
    }
    spec.options.insert(spec.options.end(), overrides.options.begin(), overrides.options.end());
    if (!overrides.arguments.empty()) jobfile::add_arguments(spec, overrides.arguments);
    std::set<std::string_view> swept;
    for (const std::string& axis : overrides.sweeps) {
        jobfile::add_axis(spec.sweep, axis);
        if (const std::string_view key = split(axis, '=').front(); !swept.insert(key).second) {
            throw Error(Fault::usage, fmt::format("--sweep has '{}' twice", key),
                        fmt::format("Give all its values at once, as in --sweep {}=A,B.", key));
        }
    }
    for (const jobfile::Variable& variable : overrides.variables) {
        if (spec.call || !is_among(variable.name, spec.sweep.keys)) continue;
        throw Error(Fault::usage, fmt::format("{} is swept, so --env cannot set it", variable.name),
                    fmt::format("Give its value with `--sweep {}=VALUE`.", variable.name));
    }
    if (!overrides.variables.empty()) jobfile::merge_variables(spec.variables, overrides.variables);
    if (overrides.note) spec.note = *overrides.note;
    if (overrides.sweep_as) spec.sweep_as = overrides.sweep_as;
    if (overrides.has_predecessors()) {
        spec.after = overrides.after;
        spec.after_any = overrides.after_any;
    }
    if (overrides.pack > 0) spec.pack = overrides.pack;
    if (overrides.max_parallel > 0) spec.max_parallel = overrides.max_parallel;
    return spec;
}

JobPlan plan_job(jobfile::JobSpec spec, const config::Profile& profile, const Capabilities& capabilities,
                 const std::string& default_name, const std::string& token) {
    JobPlan plan;
    plan.options = merge_options(spec, profile, printable(default_name));
    plan.spec = std::move(spec);
    fit_to_capabilities(plan, profile, capabilities);
    plan_array(plan);
    plan_resume(plan);
    // Otherwise a job whose predecessor has failed would wait for ever.
    if ((plan.options.has("dependency") || !plan.spec.needs.empty()) && !plan.options.has("kill-on-invalid-dep"))
        plan.options.set({"kill-on-invalid-dep", "yes"});
    plan.name = plan.options.value("job-name").value_or("");
    plan.work_folder = profile.run_folder(token) + "/work";
    plan.start_folder = plan.options.value("chdir").value_or("");

    const Folders folders = folder_variables(profile, plan.work_folder);
    for (const slurm::Option& option : plan.options.in_force()) {
        if (!slurm::is_known_option(option.name) &&
            !(capabilities.rents_machines && slurm::is_vm_option(option.name))) {
            plan.notes.push_back(fmt::format(
                "'{}' is not one of sbatch's own options; it is passed on for the site's plugins.", option.name));
        }
        if (option.value && !is_among(option.name, Strings{"job-name", "output", "error"})) {
            plan.options.set({option.name, expand_variables(*option.value, folders)});
        }
    }
    plan_logs(plan, profile);
    if (const std::string input = plan.options.value("input").value_or("/");
        !input.starts_with('/') || input.starts_with(plan.work_folder)) {
        throw Error(Fault::usage,
                    "Slurm opens `input` before the project is unpacked, so it cannot be one of the project's files",
                    "Write `< FILE` after the command in the entrypoint.");
    }

    // These would hide the job's id or its folder from jsub, also when the site's variables set them.
    for (const char* name : {"chdir", "quiet", "parsable", "wait"}) plan.options.set({name, {}, true});
    if (!plan.options.has("array")) plan.options.set({"array", {}, true});

    plan_launcher(plan);
    plan_signal(plan);
    check_variables(plan);

    for (const jobfile::Dataset& dataset : plan.spec.datasets) {
        if (!dataset.path.empty() || !dataset.url.empty() || !profile.dataset_dir.empty()) continue;
        throw Error(
            Fault::usage,
            fmt::format("the job uses the dataset '{}', but the cluster's profile has no dataset_dir", dataset.name),
            "Run `jsub config set dataset_dir /folder/of/datasets`.");
    }
    return plan;
}

Strings log_paths(const JobPlan& plan) {
    Strings paths = {slurm::expand_pattern(slurm::pattern_to_open(plan.output.pattern), {})};
    if (plan.error) paths.push_back(slurm::expand_pattern(slurm::pattern_to_open(plan.error->pattern), {}));
    return paths;
}

}  // namespace jsub::plan
