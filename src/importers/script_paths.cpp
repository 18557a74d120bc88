#include "jsub/importers/script_paths.hpp"

#include <set>

#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"

namespace jsub::importers {
namespace {

// Follows the variables that hold a path in the project.
class PathJudge {
public:
    void learn(const std::string& word) {
        const auto halves = split(word, '=', 2);
        if (halves.size() != 2 || !is_variable_name(halves.front())) return;
        const std::string name(halves.front());
        const bool is_elsewhere = leads_out(halves.back());
        inside_.erase(name);
        outside_.erase(name);
        (is_elsewhere ? outside_ : inside_).insert(name);
    }

    // A variable that the script does not set, such as $SCRATCH, comes from the cluster.
    [[nodiscard]] bool leads_out(std::string_view path) const {
        return is_absolute(path) || (!variable_at(path).empty() && !inside_.contains(variable_at(path)));
    }

    [[nodiscard]] bool surely_leads_out(std::string_view path) const {
        return is_absolute(path) || outside_.contains(variable_at(path));
    }

private:
    static bool is_absolute(std::string_view path) { return path.starts_with('/') || path.starts_with('~'); }

    static std::string variable_at(std::string_view path) {
        if (!path.starts_with('$')) return "";
        path.remove_prefix(path.starts_with("${") ? 2 : 1);
        return std::string(path.substr(0, variable_name_length(path)));
    }

    std::set<std::string> inside_ = {"SLURM_SUBMIT_DIR", "PWD", "OLDPWD"};
    std::set<std::string> outside_ = {"HOME"};
};

}  // namespace

std::multimap<size_t, std::string> notes_on_paths(std::string_view script) {
    std::multimap<size_t, std::string> notes;
    PathJudge paths;
    size_t line = 1;
    size_t counted = 0;
    for (const jobfile::SimpleCommand& command : jobfile::outline_shell(script).commands) {
        for (; counted < std::min(command.end, script.size()); ++counted) line += script[counted] == '\n' ? 1 : 0;
        Strings parts;
        for (const std::string& word : command.words)
            parts.push_back(replace_all(replace_all(word, "\"", ""), "'", ""));
        if (is_among(command.program(), Strings{"", "export", "local", "readonly", "declare"})) {
            for (const std::string& part : parts) paths.learn(part);
        }
        if (parts.size() < 2) continue;

        const auto is_program_elsewhere = [&](const std::string& word) {
            return word.ends_with(".py") && paths.surely_leads_out(word);
        };
        const bool moves = parts[0] == "cd" || parts[0] == "pushd";
        if ((moves && paths.leads_out(parts[1])) || std::ranges::any_of(parts, is_program_elsewhere))
            notes.emplace(line, "this path leads out of the copy of this folder that jsub sends");
        if (parts[1].ends_with("/bin/activate") && !paths.leads_out(parts[1]) && !parts[1].starts_with("$()")) {
            notes.emplace(line,
                          "a virtual environment is not sent; name one on the cluster, or a requirements file, under "
                          "`environment`");
        }
    }
    return notes;
}

}  // namespace jsub::importers
