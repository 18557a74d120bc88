#include "jsub/project/environment_files.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/jobfile/requirements.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/error.hpp"

namespace jsub::project {
namespace {

constexpr size_t most_requirement_files = 100;

// Flattens requirements into `environment`, with every path made relative to the project.
class RequirementReader {
public:
    RequirementReader(jobfile::Environment& environment, const fs::path& folder)
        : environment_(environment), folder_(folder) {}

    // pip looks for files of requirements beside the one that names them, and for packages where it runs.
    void add(const Strings& lines, const fs::path& beside, const fs::path& run_in) {
        for (const std::string& line : lines) {
            const auto local = jobfile::parse_local_requirement(line);
            if (!local) {
                environment_.pip.push_back(line);
                continue;
            }
            const bool is_package = local->option.empty() || local->option == "-e";
            const bool is_beside = !is_package && (local->option != "-f" || fs::exists(folder_ / beside / local->path));
            const std::string path = path_in_project(folder_, is_beside ? beside : run_in, local->path);
            if (local->option == "-r") {
                add_file(path, run_in);
            } else {
                (is_package && fs::is_directory(folder_ / path) ? environment_.project_installs : environment_.pip)
                    .push_back(local->line_for(path));
            }
        }
    }

    void add_file(const fs::path& path, const fs::path& run_in) {
        if (!read_.insert(path).second) return;
        const std::string text = read_small_file(folder_ / path);
        if (read_.size() > most_requirement_files || text.size() > jobfile::max_job_file_size) {
            throw Error(Fault::usage,
                        fmt::format("{} is past the limit of {} requirements files of 1 MiB", path.string(),
                                    most_requirement_files),
                        "Check its name.");
        }
        if (contains(text, std::string_view("\0", 1))) {
            throw Error(Fault::usage, path.string() + " is not UTF-8 text; PowerShell's `>` writes UTF-16",
                        "Save it as UTF-8.");
        }
        add(jobfile::requirement_lines(text), path.parent_path(), run_in);
    }

private:
    jobfile::Environment& environment_;
    const fs::path& folder_;
    std::set<fs::path> read_;
};

void merge_conda_file(jobfile::JobSpec& spec, const jobfile::CondaFile& file) {
    jobfile::Environment& environment = spec.environment;
    if (environment.name.empty()) environment.name = fs::path(file.environment.name).filename();
    for (const std::string& channel : file.environment.channels) {
        if (!is_among(channel, environment.channels)) environment.channels.push_back(channel);
    }
    const Strings own = environment.dependencies;
    for (const std::string& package : file.environment.dependencies) {
        const bool is_overridden =
            std::ranges::find(own, jobfile::package_name(package), jobfile::package_name) != own.end();
        if (!is_overridden) environment.dependencies.push_back(package);
    }
    spec.variables.insert(spec.variables.begin(), file.variables.begin(), file.variables.end());
}

}  // namespace

std::string path_in_project(const fs::path& folder, const fs::path& base, const std::string& path) {
    const fs::path inside = ((folder / base / path).lexically_normal() / "").parent_path().lexically_relative(folder);
    if (inside.empty() || *inside.begin() == "..") {
        throw Error(Fault::usage, fmt::format("the environment needs {}, which is outside the project", path),
                    "Move it into the project, or give its absolute path on the cluster.");
    }
    if (!fs::exists(folder / inside)) {
        throw Error(Fault::usage,
                    fmt::format("the environment needs {}, which is not in {}", inside.string(), folder.string()),
                    "Check the name. A path on the cluster starts with / or ~.");
    }
    return inside;
}

void resolve_environment_files(jobfile::JobSpec& spec, const fs::path& folder) {
    jobfile::Environment& environment = spec.environment;
    const Strings own_pip = std::exchange(environment.pip, {});
    RequirementReader requirements(environment, folder);
    if (!environment.file.empty()) {
        const fs::path path = path_in_project(folder, "", environment.file);
        if (path.extension() == ".yml" || path.extension() == ".yaml") {
            const jobfile::CondaFile file = jobfile::parse_conda_file(read_small_file(folder / path), path);
            merge_conda_file(spec, file);
            requirements.add(file.environment.pip, path.parent_path(), path.parent_path());
        } else if (path.extension() == ".txt" || path.extension() == ".in") {
            requirements.add_file(path, "");
            if (environment.dependencies.empty()) environment.dependencies = {"python"};
        } else {
            throw Error(Fault::usage, fmt::format("{} is neither conda's .yml nor pip's .txt", path.string()),
                        "For a pyproject.toml or setup.py, write `dependencies: [pip: [-e .]]`.");
        }
    }
    std::erase_if(environment.pip, [&](const std::string& line) {
        return std::ranges::find(own_pip, jobfile::package_name(line), jobfile::package_name) != own_pip.end();
    });
    requirements.add(own_pip, "", "");
    if (!environment.file.empty() && !environment.has_packages()) {
        throw Error(Fault::usage, environment.file + " lists no dependencies",
                    "Add some, or give just the environment's `name`.");
    }
}

}  // namespace jsub::project
