#include "jsub/importers/sbatch.hpp"

#include <fmt/format.h>

#include "jsub/importers/script_body.hpp"
#include "jsub/importers/script_paths.hpp"
#include "jsub/jobfile/shell_outline.hpp"
#include "jsub/jobfile/shell_scanner.hpp"
#include "jsub/jobfile/spec.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/lookalikes.hpp"
#include "jsub/util/plain_text.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::importers {
namespace {

bool is_plain_yaml(std::string_view text) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || is_among(c, std::string_view("_./=+-"));
    };
    return !text.empty() && is_plain(text.front()) && text.front() != '-' && !text.ends_with(':') &&
           !contains(text, ": ") && !contains(text, "#") && text == printable(text) && to_lower(text) != "null";
}

std::string yaml_scalar(std::string_view text) {
    return is_plain_yaml(text) ? std::string(text) : '\'' + replace_all(text, "'", "''") + '\'';
}

std::string option_item(const slurm::Option& option) {
    if (!option.value) return option.name;
    const std::string item = option.name + '=' + *option.value;
    const bool is_plain = is_plain_yaml(item) && item.find_first_of(" \"'\\`$") == std::string::npos;
    return is_plain ? item : option.name + ": " + yaml_scalar(*option.value);
}

std::string indented(const Strings& lines, size_t depth) {
    std::string text;
    for (const std::string& line : lines) text += (line.empty() ? "" : std::string(depth, ' ')) + line + '\n';
    return text;
}

std::string as_items(const std::vector<Statement>& statements) {
    std::string text;
    for (const Statement& statement : statements) {
        const std::string_view line = trim(statement.typed.front());
        if (statement.code.empty()) {
            text += line.empty() ? "" : fmt::format("  {}\n", line);
        } else if (statement.typed.size() == 1) {
            text += fmt::format("  - {}{}\n", yaml_scalar(statement.code), line.substr(statement.code.size()));
        } else {
            text += "  - |2\n" + indented(statement.typed, 4);
        }
    }
    return "entrypoint:\n" + text;
}

// A plain last command stands after the braces, where it can take `-- ARGS`.
std::string as_block(std::vector<Statement> statements) {
    Strings last;
    const std::string& code = statements.back().code;
    if (!code.empty() && can_be_items({statements.back()}) && !code.starts_with("exit") &&
        !contains(code, "PIPESTATUS")) {
        last = std::exchange(statements.back().typed, {"true"});
    }
    Strings lines;
    for (const Statement& statement : statements)
        lines.insert(lines.end(), statement.typed.begin(), statement.typed.end());
    if (std::ranges::any_of(statements, [](const Statement& one) { return contains(one.code, "|"); }))
        lines.insert(lines.begin(), "set +o pipefail");
    return "# Inside the braces a failed command does not end the job, just as in the script.\nentrypoint: |\n  {\n" +
           indented(lines, 2) + "  }\n" + indented(last, 2);
}

class Converter {
public:
    Converter(std::string_view text, std::string name, std::string path)
        : text_(with_plain_line_ends(text)),
          is_clean_(text_ == text),
          name_(std::move(name)),
          path_(std::move(path)),
          lines_(records(text_)) {
        if (text_.size() > jobfile::max_job_file_size / 2 || contains(text_, std::string_view("\0", 1))) {
            throw Error(Fault::usage, name_ + " is not a script of up to 512 KiB",
                        "Name the file that you give to sbatch.");
        }
        check_characters();
        heading_ = slurm::read_directives(text_, name_);
        if (heading_.length == lines_.size())
            throw Error(Fault::usage, name_ + " has no commands", "`jsub new` writes a job file from a starter.");
        if (!text_.starts_with("#!") && heading_.directives.empty()) {
            throw Error(Fault::usage, name_ + " is not an sbatch script: it has no #! line and no #SBATCH",
                        "`jsub new` writes a job file that runs a program, and `jsub init --from` takes a profile.");
        }
        interpreter_ = lines_.front().starts_with("#!") ? words(lines_.front().substr(2)) : Strings{"bash"};
        if (interpreter_.size() > 1 && interpreter_.front().ends_with("/env")) interpreter_.erase(interpreter_.begin());
        if (interpreter_.empty()) fail(1, "this line names no program", "Write #!/bin/bash.");
    }

    project::Draft convert() {
        const std::string job = job_section();
        const std::string title = fmt::format("# Converted from {}.\n{}", printable(file_name()), heading_comments());
        for (const size_t line : heading_.dead_lines)
            note(line, "sbatch ignores this line, so it sets nothing here either");
        for (const auto& [line, text] : notes_on_paths(text_)) note(line, text);
        if (const auto commands = commands_inline(job)) return {title + *commands, notes_};

        if (path_.empty() || !is_clean_) {
            fail(heading_.length + 1, "these commands must stay a file of their own, which the job would run",
                 path_.empty() ? "Move the script into this folder, and convert it again."
                               : "Save it with LF line ends and no byte-order mark, and convert it again.");
        }
        notes_.push_back(
            fmt::format("The commands stay in {}, which the job runs. Its #SBATCH lines no longer count.", path_));
        Strings command = interpreter_;
        command.push_back(path_.starts_with('-') ? "./" + path_ : path_);
        return {fmt::format("{}entrypoint: {}\n\njob:\n{}", title, yaml_scalar(shell_join(command)), job), notes_};
    }

private:
    [[nodiscard]] std::string file_name() const { return fs::path(name_).filename(); }

    [[noreturn]] void fail(size_t line, const std::string& message, const std::string& hint) const {
        throw Error(Fault::usage, fmt::format("{}:{}: {}\n  {}", name_, line, message, lines_.at(line - 1)), hint);
    }

    void check_characters() const {
        jobfile::ShellScanner scanner;
        for (size_t i = 0; i < lines_.size(); ++i) {
            const bool is_text = scanner.in_text();
            const std::string_view code = scanner.scan(lines_[i]);
            const std::string_view line =
                lines_[i].starts_with("#SBATCH") ? split(lines_[i].substr(1), '#').front() : code;
            for (const std::string& word : words(is_text ? "" : jobfile::unquoted_part(line))) {
                if (const auto found = find_lookalike_in_word(word))
                    fail(i + 1, found->error.what(), found->error.hint());
            }
        }
    }

    void note(size_t line, const std::string& message) {
        notes_.push_back(fmt::format("{}:{}: {}.", name_, line, message));
    }

    [[nodiscard]] std::string heading_comments() const {
        std::string comments;
        for (size_t i = 0; i < heading_.length; ++i) {
            const std::string_view line = trim(lines_[i]);
            if (!line.empty() && !line.starts_with("#!") && !lines_[i].starts_with("#SBATCH"))
                comments += printable_lines(line) + '\n';
        }
        return comments + '\n';
    }

    void check_directive(const slurm::Directive& directive) {
        const auto& [name, value, removed] = directive.option;
        jobfile::JobSpec alone;
        alone.options = {directive.option};
        try {
            plan::plan_job(alone, {}, {}, "job", "RUN");
        } catch (const Error& error) {
            fail(directive.line, error.what(), error.hint());
        }
        const std::string text = value.value_or("");
        if ((name == "output" || name == "error") && !text.starts_with('/'))
            note(directive.line, "this log now lies in your log folder, where `jsub logs` finds it");
        if (name == "chdir" && text.starts_with('/'))
            note(directive.line, "the job starts there, and not in the copy of this folder that jsub sends");
    }

    std::string job_section() {
        slurm::Options options;
        for (const slurm::Directive& directive : heading_.directives) {
            check_directive(directive);
            options.set(directive.option);
        }
        std::string text = fmt::format("  name: {}\n", yaml_scalar(options.value("job-name").value_or(file_name())));
        options.set({"job-name", {}, true});
        text += "  launcher: none   # it runs once, as the script did, and any srun in it starts the tasks\n";
        if (options.has("array")) text += "  workdir: shared  # the array's tasks share one folder, as they did\n";
        if (contains(text_, "${MASTER_")) text += "  setup: unset MASTER_ADDR MASTER_PORT   # the script has its own\n";
        if (!options.in_force().empty()) text += "  general:\n";
        for (const slurm::Option& option : options.in_force()) text += fmt::format("    - {}\n", option_item(option));
        return text;
    }

    // The body, after the flags of its first line. Nothing if it is not for bash, or needs a login shell's functions.
    [[nodiscard]] std::optional<std::vector<Statement>> bash_statements() const {
        const std::string shell = fs::path(interpreter_.front()).filename();
        const std::string flags = join({interpreter_.begin() + 1, interpreter_.end()}, " ");
        const bool is_bash = shell == "bash" || (shell == "sh" && !contains(text_, "\\n") && !contains(text_, "\\t"));
        if (!is_bash || flags.find_first_not_of("-eux") != std::string::npos) return std::nullopt;
        auto statements = split_statements(
            {lines_.begin() + static_cast<std::ptrdiff_t>(heading_.length), lines_.end()}, heading_.length + 1);
        if (statements && !flags.empty())
            statements->insert(statements->begin(), {1, {"set " + flags}, "set " + flags});
        return statements;
    }

    std::optional<std::string> commands_inline(std::string job) {
        auto statements = bash_statements();
        if (!statements || needs_own_file(*statements)) return std::nullopt;
        const Preamble preamble = take_preamble(*statements);
        const auto is_blank = [](const Statement& statement) { return trim(statement.typed.front()).empty(); };
        while (!statements->empty() && is_blank(statements->back())) statements->pop_back();
        statements->erase(statements->begin(), std::ranges::find_if_not(*statements, is_blank));

        std::string text = can_be_items(*statements) ? as_items(*statements) : as_block(*statements);
        if (!preamble.conda_environment.empty()) {
            text += fmt::format("\nenvironment:\n  name: {}   # as it is on the cluster\n",
                                yaml_scalar(preamble.conda_environment));
            job += "  env: [PYTHONNOUSERSITE=]   # Python still sees the packages in ~/.local\n";
        }
        if (!preamble.modules.empty()) job += "  module:          # one that cannot be loaded ends the job\n";
        for (const std::string& module : preamble.modules) job += fmt::format("    - {}\n", yaml_scalar(module));
        text += "\njob:\n" + job;
        try {
            jobfile::parse_job_file(text, name_);
        } catch (const Error&) {
            return std::nullopt;
        }
        return text;
    }

    std::string text_;
    bool is_clean_;
    std::string name_;
    std::string path_;
    std::vector<std::string_view> lines_;
    slurm::Heading heading_;
    Strings interpreter_;
    Strings notes_;
};

}  // namespace

project::Draft convert_sbatch(std::string_view text, const std::string& name, const std::string& path) {
    return Converter(text, name, path).convert();
}

project::Draft convert_sbatch_file(const fs::path& script, const fs::path& folder) {
    const std::string text = project::read_small_file(script);
    const fs::path inside = fs::canonical(script).lexically_relative(fs::canonical(folder));
    return convert_sbatch(text, script, *inside.begin() == ".." ? "" : inside);
}

}  // namespace jsub::importers
