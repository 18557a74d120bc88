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
                return open_frame(token.text);
            case close:
                return close_frame(token.end);
            case backticks:
                return take_backticks(token);
            case line_end:
                if (!frame().awaits_command && !frame().is_in_test) end_pipeline("\n");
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
        SimpleCommand command = {};
        Pipeline pipeline = {};
        bool has_pipe = false;
        bool awaits_command = false;
        bool awaits_file_name = false;
        bool is_in_test = false;
        bool is_in_pattern = false;
    };

    Frame& frame() { return frames_.back(); }

    void advance(size_t end) {
        frame().command.end = frame().pipeline.end = end;
        frame().awaits_command = false;
    }

    void take_word(const ShellToken& token) {
        static const Strings keywords = {"then", "elif", "else", "do", "!"};
        Frame& here = frame();
        const bool is_first = here.command.words.empty();
        if (is_first && token.text == "!") here.pipeline.negation = token.end;
        if (is_first && is_among(token.text, keywords)) return;
        advance(token.end);
        if (std::exchange(here.awaits_file_name, false)) return;
        here.is_in_test = (here.is_in_test || (is_first && token.text == "[[")) && token.text != "]]";
        here.command.words.push_back(token.text);
    }

    void take_symbol(const ShellToken& token) {
        Frame& here = frame();
        if (here.is_in_test) return;
        if (token.text.find_first_of("<>") != std::string::npos) {
            advance(token.end);
            here.awaits_file_name = token.text != "<<";
        } else if (token.text == "|" || token.text == "|&") {
            if (!here.is_in_pattern) end_command();
            here.has_pipe = here.awaits_command = true;
        } else if (token.text == ")") {
            // All since the last command was a pattern of `case`.
            here.command.words.clear();
            here.has_pipe = here.is_in_pattern = false;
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
            command.end += start;
            command.is_nested = true;
            command.is_in_function = frame().is_function;
            outline_.commands.push_back(std::move(command));
        }
        for (const auto& [end, negation] : inner.pipelines)
            outline_.pipelines.push_back({start + end, negation ? std::optional(start + *negation) : std::nullopt});
    }

    void open_frame(const std::string& opener) {
        Frame& outer = frame();
        const bool is_pattern = opener == "(" && outer.is_in_pattern;
        const bool is_inert =
            opener != "$(" && (opener == inert_bracket || is_pattern || outer.is_in_test || outer.is_inert);
        // Only a function has a name before its body.
        const bool is_body = opener == "{" && !outer.command.words.empty() && outer.command.words.back() != "time";
        if (is_body || is_pattern) outer.command.words.clear();
        if (is_pattern) outer.is_in_pattern = false;
        outer.awaits_file_name = outer.awaits_file_name && opener == "$(";
        frames_.push_back({opener, is_inert, outer.is_function || is_body});
        frame().command.pipeline = ++pipelines_seen_;
        frame().is_in_pattern = opener == "case";
    }

    void close_frame(size_t end) {
        if (frames_.size() == 1) return;
        end_pipeline("\n");
        frames_.pop_back();
        advance(end);
    }

    void end_command() {
        SimpleCommand& command = frame().command;
        command.is_nested = frames_.size() > 1;
        command.is_in_function = frame().is_function;
        if (!command.words.empty() && frame().opener != inert_bracket) outline_.commands.push_back(command);
        command.words.clear();
    }

    void end_pipeline(std::string_view symbol) {
        Frame& here = frame();
        end_command();
        if (here.has_pipe && !here.is_inert && symbol != "&") outline_.pipelines.push_back(here.pipeline);
        here.pipeline = {};
        here.has_pipe = here.awaits_file_name = false;
        here.awaits_command = symbol == "&&" || symbol == "||";
        here.command.is_fallback = symbol == "||";
        here.command.pipeline = ++pipelines_seen_;
    }

    std::vector<Frame> frames_ = {Frame{}};
    size_t pipelines_seen_ = 0;
    ShellOutline outline_;
};

bool command_runs(const SimpleCommand& command, std::string_view program) {
    const Strings words = command.program_words();
    const std::string name = command.program();
    if (name == program) return true;
    if (name.empty() || name == "export") {
        return std::ranges::any_of(command.words, [&](const std::string& word) {
            return is_assignment(word) &&
                   unquote(word.substr(word.find('=') + 1)).starts_with(std::string(program) + ' ');
        });
    }
    const auto follower = [&](std::string_view flag) {
        const auto found = std::ranges::find(words, flag);
        return found != words.end() && found + 1 != words.end() ? *(found + 1) : "";
    };
    if (name.starts_with("python")) return follower("-m") == program;
    return is_shell_name(name) && runs_program(follower("-c") + follower("-lc"), program);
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

ShellOutline outline_shell(std::string_view text) {
    OutlineBuilder builder;
    ShellScanner scanner([&](const ShellToken& token) { builder.take(token); });
    for (const std::string_view line : records(text)) scanner.scan(line);
    return builder.finish();
}

bool runs_program(std::string_view text, std::string_view program) {
    return contains(text, program) &&
           std::ranges::any_of(outline_shell(text).commands,
                               [&](const SimpleCommand& command) { return command_runs(command, program); });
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
