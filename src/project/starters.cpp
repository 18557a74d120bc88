#include "jsub/project/starters.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "jsub/project/project.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/error.hpp"

namespace jsub::project {
namespace {

struct Starter {
    std::string name;
    /// What it installs if the folder has no list of its own.
    std::string packages;
    /// What it runs if the folder has no program.
    std::string command;
};

const std::vector<Starter> starters = {
    {"plain", "", "echo \"Hello from $(hostname)\""},
    {"pytorch", "python=3.12, pytorch",
     "python -c 'import torch; print(torch.__version__, torch.cuda.is_available())'"},
    {"tensorflow", "python=3.12, tensorflow",
     "python -c 'import tensorflow as tf; print(tf.config.list_physical_devices())'"},
    {"mpi", "python=3.12, mpich, mpi4py", "python -m mpi4py.bench helloworld"},
    {"container", "", "cat /etc/os-release"},
};

std::string first_present(const fs::path& folder, const Strings& names) {
    const auto found =
        std::ranges::find_if(names, [&](const std::string& name) { return fs::is_regular_file(folder / name); });
    return found != names.end() ? *found : "";
}

std::string environment_section(const std::string& file, const std::string& packages) {
    if (!file.empty()) return fmt::format("environment:\n  file: {}   # built on the cluster, once", file);
    if (!packages.empty())
        return fmt::format("environment:\n  dependencies: [{}]   # from conda-forge; `jsub add` adds more", packages);
    return "# With no `environment`, it runs in your login environment. `jsub add python numpy` adds one.";
}

}  // namespace

Strings starter_names() {
    Strings names;
    for (const Starter& starter : starters) names.push_back(starter.name);
    return names;
}

Draft draft_from_starter(const std::string& name, const fs::path& folder) {
    const auto starter = std::ranges::find(starters, to_lower(name), &Starter::name);
    if (starter == starters.end()) {
        const std::string otherwise = fs::is_regular_file(name)
                                          ? fmt::format("To convert that script, run `jsub new --from {}`.", name)
                                          : fmt::format("The starters are {}.", join(starter_names(), ", "));
        throw Error(Fault::usage, fmt::format("there is no starter '{}'", name),
                    did_you_mean(name, starter_names(), otherwise));
    }
    const std::string program = first_present(folder, {"train.py", "main.py", "run.py"});
    const std::string list = first_present(folder, {"environment.yml", "environment.yaml", "requirements.txt"});
    const std::string command =
        program.empty() ? starter->command + "   # your command goes here" : "python3 " + program;

    Draft draft{replace_all(embedded("starters/" + starter->name + ".yaml"), "{{command}}", command)};
    if (!list.empty() && !contains(draft.text, "{{environment}}"))
        draft.notes.push_back(list + " is not used, since a container brings its own software.");
    draft.text = replace_all(draft.text, "{{environment}}", environment_section(list, starter->packages));
    return draft;
}

void write_job_file(const fs::path& folder, const std::string& text) {
    // A new jsub.yaml would also hide a tuxiv.conf.
    if (has_job_file(folder)) {
        throw Error(Fault::failed, fmt::format("there is already a {} here", find_job_file(folder).filename().string()),
                    "Remove or rename it, and run this again; or add --dry-run to only print the new one.");
    }
    const fs::path path = folder / "jsub.yaml";
    const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file || !write_all(file.get(), text)) throw_errno("cannot write " + path.string());
}

}  // namespace jsub::project
