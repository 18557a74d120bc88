#include "jsub/project/called_scripts.hpp"

#include <fmt/format.h>

#include <deque>

#include "jsub/jobfile/arguments.hpp"
#include "jsub/jobfile/launchers.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"

namespace jsub::project {
namespace {

constexpr size_t most_called_scripts = 100;

// The file that a command would run as a script. A variable at its start is taken for one of the project's folders.
std::string script_path_in(const jobfile::SimpleCommand& command) {
    Strings words = command.program_words();
    if (jobfile::is_shell_name(command.program()) || is_among(command.program(), Strings{"source", "."})) {
        words.erase(words.begin());
        // `-o` takes a value.
        while (!words.empty() && words.front().starts_with('-'))
            words.erase(words.begin(), words.begin() + (words.size() > 1 && words.front().ends_with('o') ? 2 : 1));
    }
    if (words.empty()) return "";
    const std::string path = replace_all(words.front(), "\"", "");
    return path.starts_with('$') ? std::string(split(path, '/', 2).back()) : path;
}

}  // namespace

bool is_shell_script(const fs::path& path, std::string_view text) {
    if (is_among(path.extension().string(), Strings{".sh", ".bash", ".zsh", ".sbatch", ".slurm"})) return true;
    const Strings first_line = words(text.starts_with("#!") ? text.substr(0, text.find('\n')) : "");
    return std::ranges::any_of(first_line,
                               [](const std::string& word) { return jobfile::is_shell_name(split(word, '/').back()); });
}

std::map<std::string, std::string> read_called_scripts(const fs::path& folder, const Strings& commands) {
    std::map<std::string, std::string> scripts;
    std::vector<fs::path> bases = {""};
    for (std::deque<std::string> texts = {join(commands, "\n")}; !texts.empty(); texts.pop_front()) {
        for (const jobfile::SimpleCommand& command : jobfile::outline_shell(texts.front()).commands) {
            if (scripts.size() + bases.size() > most_called_scripts) return scripts;
            if (command.program() == "cd") bases.emplace_back(command.program_words().back());
            for (size_t i = bases.size(); i-- > 0;) {
                const fs::path path = (bases[i] / script_path_in(command)).lexically_normal();
                std::error_code unreadable;
                if (path.is_absolute() || scripts.contains(path) || !fs::is_regular_file(folder / path, unreadable))
                    continue;
                const std::string text = read_small_file(folder / path);
                if (!is_shell_script(path, text) && !jobfile::is_shell_name(command.program())) continue;
                texts.push_back(scripts[path] = text);
                if (!is_among(path.parent_path(), bases)) bases.push_back(path.parent_path());
            }
        }
    }
    return scripts;
}

std::optional<jobfile::OwnLauncher> find_launcher_in_scripts(const fs::path& folder, const jobfile::JobSpec& spec) {
    slurm::Options options;
    options.set_all(spec.options);
    Strings commands = spec.entrypoint;
    if (const auto start = options.value("chdir")) commands.insert(commands.begin(), "cd " + *start);

    const auto scripts = read_called_scripts(folder, commands);
    std::string all;
    for (const auto& [path, text] : scripts) all += text + '\n';
    const std::string program = jobfile::find_own_launcher(all);
    for (const auto& [path, text] : scripts) {
        if (!program.empty() && jobfile::runs_program(text, program)) return jobfile::OwnLauncher{program, path};
    }
    return std::nullopt;
}

void check_script_takes_arguments(const fs::path& folder, const jobfile::JobSpec& spec) {
    if (spec.entrypoint.empty() || jobfile::reads_arguments(spec.entrypoint)) return;
    const auto receiver = jobfile::find_receiver(spec.entrypoint);
    if (!receiver) return;
    const std::string name = fs::path(script_path_in(*receiver)).filename();
    for (const auto& [path, text] : read_called_scripts(folder, spec.entrypoint)) {
        if (fs::path(path).filename() != name) continue;
        // A sourced file gets the arguments too, and other shells have other names for them.
        const bool may_read_them = jobfile::reads_arguments({text}) || contains(text, "argv") ||
                                   (contains(text, "source ") &&
                                    std::ranges::any_of(read_called_scripts(folder, {text}), [](const auto& other) {
                                        return jobfile::reads_arguments({other.second});
                                    }));
        if (may_read_them) return;
        throw Error(Fault::usage,
                    fmt::format("{} never reads its arguments, so they would reach no program", printable(path)),
                    "Write \"$@\" in that script, after the program that should get them.");
    }
}

}  // namespace jsub::project
