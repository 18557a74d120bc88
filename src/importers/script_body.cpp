#include "jsub/importers/script_body.hpp"

#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/jobfile/shell_scanner.hpp"

namespace jsub::importers {
namespace {

bool has_any(std::string_view text, std::string_view characters) {
    return text.find_first_of(characters) != std::string_view::npos;
}

bool is_literal(std::string_view code) {
    return !has_any(code, "$`;&|<>()\\*?\"'");
}

// A job file joins a line that starts with a dash to the one above, and puts a space where a backslash was.
bool reads_the_same(std::string_view line, std::string_view before, const jobfile::ShellScanner& scanner) {
    const bool is_continued = scanner.last_operator() == "\\";
    if (!is_continued) return scanner.in_text() || !trim(line).starts_with('-');
    const bool is_apart = has_any(line.substr(0, 1), " \t") || before.ends_with(" \\") || before.ends_with("\t\\");
    return before.ends_with('\\') && is_apart && !trim(line).empty() && !trim(line).starts_with('#') &&
           !scanner.in_text();
}

// Such a command changes nothing that `module` or `conda` read, and neither prints nor sets what they change.
bool is_bystander(const std::string& code) {
    const Strings parts = words(code);
    if (parts.empty()) return true;
    if (parts[0] == "cd") return contains(code, "SLURM_SUBMIT_DIR") && parts.size() == 2;
    std::string rest = replace_all(replace_all(code, "$SLURM", ""), "${SLURM", "");
    for (const char* harmless : {"$(date)", "$(hostname)", "$(pwd)", "`date`", "`hostname`", "\"", "'"})
        rest = replace_all(rest, harmless, "");
    return is_literal(rest) && is_among(parts[0], Strings{"set", "echo", "date", "hostname", "pwd", "mkdir", "ulimit"});
}

bool cannot_fail(const std::string& code) {
    const std::string first = words(code).front();
    if (is_among(first, Strings{"echo", "export"})) return !has_any(code, ";>");
    return is_bystander(code) && first != "ulimit" && (first != "mkdir" || code.starts_with("mkdir -p "));
}

// The lines that only make `conda activate` work, for a conda that jsub finds by itself.
bool only_starts_conda(std::string code) {
    std::erase_if(code, [](char c) { return c == '"' || c == '{' || c == '}'; });
    code = replace_all(code.starts_with(". ") ? "source" + code.substr(1) : code, "$HOME/", "~/");
    for (const char* base :
         {"~/miniconda3", "~/anaconda3", "~/miniforge3", "~/mambaforge", "/opt/conda", "$(conda info --base)"}) {
        if (code == "source " + std::string(base) + "/etc/profile.d/conda.sh") return true;
    }
    return code == "eval $(conda shell.bash hook)";
}

bool take_modules(const Strings& parts, Strings& modules) {
    const bool is_long = parts[0] == "module" && parts.size() > 1;
    if (is_long && parts.size() == 2 && parts[1] == "purge" && modules.empty()) {
        modules.emplace_back("purge");
        return true;
    }
    const bool loads = parts.size() > 2 && is_among(parts[1], Strings{"load", "add"}) && (is_long || parts[0] == "ml");
    if (!loads || contains(join(parts, " "), " -")) return false;
    modules.insert(modules.end(), parts.begin() + 2, parts.end());
    return true;
}

std::string activated_by(const Strings& parts) {
    const bool activates =
        parts.size() == 3 && parts[1] == "activate" && is_among(parts[0], Strings{"conda", "mamba", "source"});
    const bool is_relative = activates && contains(parts[2], "/") && !has_any(parts[2].substr(0, 1), "/~");
    return activates && !is_relative ? parts[2] : "";
}

// Outside single quotes.
bool mentions_arguments(std::string_view code) {
    bool in_single = false;
    bool in_double = false;
    for (size_t at = 0; at < code.size(); ++at) {
        in_double = in_double != (code[at] == '"' && !in_single);
        in_single = in_single != (code[at] == '\'' && !in_double);
        if (code[at] != '$' || in_single) continue;
        const std::string_view rest = code.substr(at + (code.substr(at, 2) == "${" ? 2 : 1));
        if (has_any(rest.substr(0, 1), "0123456789@*") || code.substr(at, 2) == "$#") return true;
    }
    return false;
}

}  // namespace

std::optional<std::vector<Statement>> split_statements(const std::vector<std::string_view>& lines, size_t first_line) {
    std::vector<Statement> statements;
    jobfile::ShellScanner scanner;
    bool is_open = false;
    for (size_t i = 0; i < lines.size(); ++i) {
        if (!is_open) {
            scanner = {};
            statements.push_back({first_line + i, {}, {}});
        }
        if (!reads_the_same(lines[i], i > 0 ? lines[i - 1] : "", scanner)) return std::nullopt;
        Statement& statement = statements.back();
        statement.typed.emplace_back(lines[i]);
        statement.code = trim(statement.code + ' ' + std::string(trim(scanner.scan(lines[i]))));
        is_open = !scanner.unclosed().empty() || !is_among(scanner.last_operator(), Strings{"", ";", "&"});
    }
    return is_open ? std::nullopt : std::optional(statements);
}

Preamble take_preamble(std::vector<Statement>& statements) {
    Preamble preamble;
    std::vector<size_t> taken;
    std::vector<size_t> conda_lines;
    size_t at = 0;
    for (; at < statements.size() && preamble.conda_environment.empty(); ++at) {
        const std::string& code = statements[at].code;
        if (is_bystander(code)) continue;
        if (is_literal(code) && take_modules(words(code), preamble.modules)) {
            taken.push_back(at);
            continue;
        }
        preamble.conda_environment = is_literal(code) ? activated_by(words(code)) : "";
        if (preamble.conda_environment.empty() && !only_starts_conda(code)) break;
        conda_lines.push_back(at);
    }
    // A later `conda` needs the function that those lines define.
    const auto uses_conda = [](const Statement& later) {
        return jobfile::runs_program(later.code, "conda") || jobfile::runs_program(later.code, "mamba") ||
               contains(later.code, "activate");
    };
    if (std::any_of(statements.begin() + static_cast<std::ptrdiff_t>(at), statements.end(), uses_conda))
        preamble.conda_environment.clear();
    if (!preamble.conda_environment.empty()) taken.insert(taken.end(), conda_lines.begin(), conda_lines.end());
    std::ranges::sort(taken, std::greater());
    for (const size_t index : taken) statements.erase(statements.begin() + static_cast<std::ptrdiff_t>(index));
    return preamble;
}

bool can_be_items(const std::vector<Statement>& statements) {
    bool stops_anyway = false;
    bool may_have_failed = false;
    for (const Statement& statement : statements) {
        const std::string& code = statement.code;
        if (code.empty()) continue;
        const std::string first = words(code).front();
        // An item that assigns would export, and one with a pipe would fail if any part does.
        if (may_have_failed || contains(first, "=") || has_any(code, "|&!") || code.ends_with(';') ||
            contains(code, "$?") || contains(code, "set +"))
            return false;
        stops_anyway = stops_anyway || code.starts_with("set -e") || code == "set -o errexit";
        may_have_failed = !stops_anyway && !cannot_fail(code);
    }
    return true;
}

bool needs_own_file(const std::vector<Statement>& statements) {
    return std::ranges::any_of(statements, [](const Statement& statement) {
        const std::string& code = statement.code;
        // A trace would show jsub's own commands too.
        if (code.starts_with("set -") && (contains(words(code).at(1), "x") || contains(code, "xtrace"))) return true;
        // Aliases and shell options change how later lines are parsed, and an item is parsed whole.
        return mentions_arguments(code) || contains(code, "BASH_SOURCE") || contains(code, "LINENO") ||
               std::ranges::any_of(Strings{"shopt", "alias", "getopts", "shift"},
                                   [&](const std::string& word) { return is_among(word, words(code)); });
    });
}

}  // namespace jsub::importers
