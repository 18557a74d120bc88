#include "jsub/project/function_call.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jsub/jobfile/variables.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/archive.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::project {
namespace {

// With no environment of its own, a job on this machine gets the Python that launched it.
std::string interpreter_for(const jobfile::JobSpec& spec, const std::string& given) {
    if (!given.empty()) return shell_quote(given);
    const bool has_own = spec.environment.kind() != jobfile::EnvironmentKind::login || !spec.modules.empty() ||
                         contains(join(spec.setup, "\n"), "activate") ||
                         std::ranges::count(spec.variables, "PATH", &jobfile::Variable::name) > 0;
    return has_own ? "python3" : "\"${JSUB_INTERPRETER:-python3}\"";
}

void set_call(Project& project, jobfile::FunctionCall call, jobfile::Sweep sweep, Strings entrypoint) {
    jobfile::JobSpec& spec = project.spec;
    project.jobs.clear();
    spec.key.clear();
    spec.needs = spec.earlier_jobs = {};
    spec.sweep_as.reset();
    spec.options.push_back({"array", {}, true});
    spec.variables.push_back({jobfile::project_variable, project.folder, false});
    spec.name = call.function.substr(call.function.rfind('.') + 1);
    spec.entrypoint = std::move(entrypoint);
    spec.sweep = std::move(sweep);
    spec.call = std::move(call);
}

}  // namespace

Project load_function_call(const fs::path& place, const fs::path& archive) try {
    const auto facts = nlohmann::json::parse(read_archive_member(archive, "call.json").value_or(""));
    jobfile::Sweep values{facts.at("keys"), facts.at("cells")};
    jobfile::check_sweep(values);
    const fs::path whole_path = fs::absolute(archive);
    jobfile::FunctionCall call{facts.at("function"), facts.at("text"),
                               snapshot::hash_file(whole_path.parent_path(), whole_path.filename()).value().hash};
    if (!facts.at("is_sweep")) call.arguments = std::exchange(values, {});

    Project project = load_project_or_folder(place);
    project.call_archive = whole_path;
    project.call_script = facts.at("script").get<std::string>();
    set_call(project, std::move(call), std::move(values),
             {interpreter_for(project.spec, facts.at("python")) + " \"$JSUB_RUN/call.zip\""});
    return project;
} catch (const nlohmann::json::exception&) {
    throw Error(Fault::usage,
                printable(fmt::format("{} is not from this version of jsub's Python package", archive.string())),
                "Use the package and the binary of one release.");
}

void take_call_of(const jobfile::JobSpec& earlier, Project& project) {
    set_call(project, earlier.call.value(), earlier.sweep, earlier.entrypoint);
}

void check_script_is_sent(const Project& project, const snapshot::Scan& scan) {
    const std::string path = project.call_script.lexically_relative(project.folder);
    if (project.call_script.empty() || std::ranges::binary_search(scan.files, path, {}, &snapshot::File::path)) return;
    throw Error(Fault::usage,
                printable(fmt::format("the job needs {}, which is not sent with {}", project.call_script.string(),
                                      project.folder.string())),
                path.starts_with("..") ? "Move the script into that folder, or give the executor its `project`."
                                       : printable(fmt::format("Add `!/{}` to .jsubignore.", path)));
}

}  // namespace jsub::project
