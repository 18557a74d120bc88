#include "jsub/jobfile/shell_outline.hpp"

#include <utility>

#include "jsub/jobfile/shell_scanner.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::jobfile {
namespace {

bool is_assignment(std::string_view word) {
    const size_t name = variable_name_length(word);
    return name > 0 && word.substr(name).starts_with('=');
}

class OutlineBuilder {
public:
    void take(const ShellToken& token) {
        using enum ShellToken::Kind;
        switch (token.kind) {
            case word:
                return take_word(token);
            case symbol:
                return take_symbol(token);
            case open:
                begin_stage(token);
                return open_frame(token);
            case close:
                return close_frame(token.end);
            case backticks:
                return take_backticks(token);
            case line_end:
                if (!frame().awaits_command && !frame().is_in_test && !frame().follows_function_name)
                    end_pipeline("\n");
        }
    }

    ShellOutline finish() {
        end_pipeline("\n");
        return std::move(outline_);
    }

private:
    // One level of brackets or keywords.
    struct Frame {
        std::string opener = {};
        /// A `|` in it is no pipe.
        bool is_inert = false;
        bool is_function = false;
        bool is_pattern = false;
        SimpleCommand command = {};
        std::vector<Stage> stages = {};
        std::optional<size_t> stage_start = {};
        bool follows_function_name = false;
        bool awaits_command = false;
        bool awaits_file_name = false;
        bool is_in_test = false;
        bool is_in_pattern = false;
        /// The offset after its last `>`.
        std::optional<size_t> output_symbol_end = {};
        bool awaits_reader = false;
    };

    Frame& frame() { return frames_.back(); }

    void begin_stage(const ShellToken& token) { frame().stage_start = frame().stage_start.value_or(token.start); }

    void advance(size_t end) {
        frame().command.end = end;
        frame().awaits_command = false;
    }

    void take_word(const ShellToken& token) {
        static const Strings keywords = {"then", "elif", "else", "do", "!"};
        Frame& here = frame();
        const bool is_first = here.command.words.empty();
        if (is_first && is_among(token.text, keywords)) return;
        const bool times_pipeline = !here.stage_start && (token.text == "time" || (token.text == "-p" && !is_first));
        if (!times_pipeline) begin_stage(token);
        advance(token.end);
        if (std::exchange(here.awaits_file_name, false)) return;
        here.is_in_test = (here.is_in_test || (is_first && token.text == "[[")) && token.text != "]]";
        here.command.words.push_back(token.text);
    }

    void take_symbol(const ShellToken& token) {
        Frame& here = frame();
        if (here.is_in_test) return;
        if (token.text.find_first_of("<>") != std::string::npos) {
            Strings& words = here.command.words;
            const bool follows_descriptor =
                !words.empty() && is_digits(words.back()) && here.command.end + token.text.size() == token.end;
            if (follows_descriptor) words.pop_back();
            begin_stage(token);
            advance(token.end);
            here.awaits_file_name = token.text != "<<";
            if (token.text == "<<") here.command.has_here_document = true;
            if (token.text == ">") here.output_symbol_end = token.end;
        } else if (token.text == "|" || token.text == "|&") {
            if (!here.is_in_pattern) end_command();
            if (here.stage_start) here.stages.push_back({*here.stage_start, token.end - token.text.size()});
            here.stage_start.reset();
            here.awaits_command = true;
        } else if (token.text == ")") {
            // All since the last command was a pattern of `case`.
            here.command.words.clear();
            here.stages.clear();
            here.stage_start.reset();
            here.is_in_pattern = false;
        } else {
            end_pipeline(token.text);
            if (token.text == ";;") here.is_in_pattern = true;
        }
    }

    void take_backticks(const ShellToken& token) {
        // A backslash means something else in there.
        if (contains(token.text, "\\")) return;
        const size_t start = token.end - token.text.size();
        ShellOutline inner = outline_shell(token.text);
        for (SimpleCommand& command : inner.commands) {
            command.start += start;
            command.end += start;
            command.is_nested = true;
            command.is_in_function = frame().is_function;
            outline_.commands.push_back(std::move(command));
        }
        for (std::vector<Stage>& stages : inner.pipelines) {
            for (Stage& stage : stages) stage = {start + stage.start, start + stage.end, stage.reader};
            outline_.pipelines.push_back(std::move(stages));
        }
    }

    void open_frame(const ShellToken& token) {
        const std::string& opener = token.text;
        Frame& outer = frame();
        const bool takes_output = opener == "(" && outer.output_symbol_end == token.end - 1;
        const bool is_pattern = opener == "(" && outer.is_in_pattern;
        const bool is_inert =
            opener != "$(" && (opener == inert_bracket || is_pattern || outer.is_in_test || outer.is_inert);
        // Only a function has a name before its body.
        const bool has_name = !outer.command.words.empty() && outer.command.words.front() != "time";
        const bool is_body = std::exchange(outer.follows_function_name, false) || (opener == "{" && has_name);
        if (is_body || is_pattern) outer.command.words.clear();
        if (is_pattern) outer.is_in_pattern = false;
        outer.awaits_file_name = outer.awaits_file_name && opener == "$(";
        frames_.push_back({opener, is_inert, outer.is_function || is_body, is_pattern});
        frame().command.pipeline = ++pipelines_seen_;
        frame().is_in_pattern = opener == "case";
        frame().awaits_reader = takes_output;
    }

    void close_frame(size_t end) {
        if (frames_.size() == 1) return;
        end_pipeline("\n");
        const Frame closed = std::move(frame());
        frames_.pop_back();
        const Strings& words = frame().command.words;
        frame().follows_function_name =
            closed.command.end == 0 && closed.opener != "$(" && !words.empty() && !is_assignment(words.back());
        advance(end);
        if (closed.is_pattern) frame().stage_start.reset();
    }

    void end_command() {
        SimpleCommand& command = frame().command;
        command.start = frame().stage_start.value_or(command.end);
        command.reads_output = (std::exchange(frame().awaits_reader, false) || !frame().stages.empty()) &&
                               frame().stage_start && !frame().is_inert;
        command.is_nested = frames_.size() > 1;
        command.is_in_function = frame().is_function;
        if (!command.words.empty() && frame().opener != inert_bracket) outline_.commands.push_back(command);
        if (!frame().stages.empty()) frame().stages.back().reader = command;
        command.words.clear();
        command.has_here_document = false;
    }

    void end_pipeline(std::string_view symbol) {
        Frame& here = frame();
        here.command.is_in_background = symbol == "&";
        end_command();
        here.command.is_in_background = false;
        if (!here.stages.empty() && !here.is_inert) outline_.pipelines.push_back(here.stages);
        here.stages.clear();
        here.stage_start.reset();
        here.awaits_file_name = false;
        here.awaits_command = symbol == "&&" || symbol == "||";
        here.command.is_fallback = symbol == "||";
        here.command.pipeline = ++pipelines_seen_;
    }

    std::vector<Frame> frames_ = {Frame{}};
    size_t pipelines_seen_ = 0;
    ShellOutline outline_;
};

bool names_program(std::string_view word, std::string_view program) {
    const std::string_view name = split(word, '/').back();
    return name == program || name == std::string(program) + ".hydra";
}

// Whether a word such as `$RUN` or `${RUN:-srun}` stands for the program, going by the assignments in the text.
bool expands_to(std::string_view word, std::string_view text, std::string_view program) {
    const auto starts_with_it = [&](std::string_view value) {
        value.remove_prefix(std::min(value.find_first_not_of("\"'("), value.size()));
        return names_program(value.substr(0, value.find_first_of(" \t\n\"');}")), program);
    };
    if (!word.starts_with('$')) return false;
    word.remove_prefix(word.starts_with("${") ? 2 : 1);
    const std::string assignment = std::string(word.substr(0, variable_name_length(word))) + '=';
    if (contains(word, ":-") && starts_with_it(word.substr(word.find(":-") + 2))) return true;
    for (size_t at = text.find(assignment); assignment.size() > 1 && at != std::string_view::npos;
         at = text.find(assignment, at + 1)) {
        std::string_view value = text.substr(at + assignment.size(), 200);
        if (const size_t fallback = value.substr(0, value.find_first_of(" \n")).find(":-");
            fallback != std::string_view::npos)
            value.remove_prefix(fallback + 2);
        if (starts_with_it(value)) return true;
    }
    return false;
}

bool command_runs(const SimpleCommand& command, std::string_view text, std::string_view program) {
    static const Strings wrappers = {"apptainer", "command", "conda",   "env",  "eval",   "mamba",       "micromamba",
                                     "nice",      "nsys",    "numactl", "pixi", "poetry", "singularity", "stdbuf",
                                     "taskset",   "time",    "timeout", "uv",   "xargs"};
    const Strings words = command.program_words();
    if (words.empty()) return false;
    const bool only_looks_it_up =
        is_among("command", command.words) && (is_among("-v", command.words) || is_among("-V", command.words));
    if (only_looks_it_up || is_among("install", words) || is_among("activate", words))
        return names_program(words.front(), program) && !only_looks_it_up;

    const auto is_wrapper = [](const std::string& word) { return is_among(split(word, '/').back(), wrappers); };
    const bool is_wrapped =
        is_wrapper(words.front()) ||
        std::any_of(command.words.begin(), command.words.end() - static_cast<std::ptrdiff_t>(words.size()), is_wrapper);
    for (size_t i = 0; i < words.size(); ++i) {
        const bool may_be_program =
            i == 0 || is_wrapped || (words[i - 1] == "-m" && command.program().starts_with("python"));
        if (may_be_program && (names_program(words[i], program) || expands_to(words[i], text, program))) return true;
    }
    const Strings inline_shell = command.inline_shell_words();
    return !inline_shell.empty() && runs_program(inline_shell.front(), program);
}

}  // namespace

Strings SimpleCommand::program_words() const {
    static const Strings wrappers = {"time", "exec", "env", "nohup", "timeout", "stdbuf", "nice", "xargs"};
    const auto first = std::ranges::find_if(words, [](const std::string& word) {
        const bool is_setting = is_assignment(word) || word.starts_with('-') || is_digits(word.substr(0, 1));
        return !is_among(split(word, '/').back(), wrappers) && !is_setting;
    });
    Strings rest;
    for (auto word = first; word != words.end(); ++word) rest.emplace_back(unquote(*word));
    return rest;
}

std::string SimpleCommand::program() const {
    const Strings rest = program_words();
    return rest.empty() ? "" : std::string(split(rest.front(), '/').back());
}

Strings SimpleCommand::inline_shell_words() const {
    const Strings all = program_words();
    const auto shell =
        std::ranges::find_if(all, [](const std::string& word) { return is_shell_name(split(word, '/').back()); });
    for (auto flag = shell; flag != all.end() && ++flag != all.end();) {
        const bool is_value = (flag - 1)->starts_with('-') && (flag - 1)->ends_with('o');
        if (!flag->starts_with('-') && !is_value) break;
        if (flag->starts_with('-') && !flag->starts_with("--") && contains(*flag, "c")) return {flag + 1, all.end()};
    }
    return {};
}

ShellOutline outline_shell(std::string_view text) {
    OutlineBuilder builder;
    ShellScanner scanner([&](const ShellToken& token) { builder.take(token); });
    for (const std::string_view line : records(text)) scanner.scan(line);
    return builder.finish();
}

bool runs_program(std::string_view text, std::string_view program) {
    return contains(text, program) &&
           std::ranges::any_of(outline_shell(text).commands,
                               [&](const SimpleCommand& command) { return command_runs(command, text, program); });
}

bool is_shell_name(std::string_view program) {
    return is_among(program, Strings{"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh"});
}

std::string unquoted_part(std::string_view word, bool keep_double) {
    std::string part;
    char quote = 0;
    for (size_t at = 0; at < word.size(); ++at) {
        const char c = word[at];
        if (c == '\\' && quote != '\'') {
            ++at;
        } else if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
            quote = quote == 0 ? c : '\0';
        } else if (quote == 0 || (quote == '"' && keep_double)) {
            part += c;
        }
    }
    return part;
}

}  // namespace jsub::jobfile
