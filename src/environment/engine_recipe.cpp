#include "jsub/environment/engine_recipe.hpp"

#include <fmt/format.h>

#include "jsub/util/plain_text.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/text.hpp"

namespace jsub::environment {
namespace {

// A line of %files is a source, which may be a pattern, and perhaps a target. Either may be in double quotes.
void add_copy(EngineRecipe& recipe, std::string_view line) {
    line = trim(line);
    if (line.empty() || line.starts_with('#')) return;
    const size_t quote = line.starts_with('"') ? line.find('"', 1) : std::string_view::npos;
    const size_t end = quote != std::string_view::npos ? quote + 1 : std::min(line.find_first_of(" \t"), line.size());
    const std::string source(unquote(line.substr(0, end)));
    if (source.starts_with('/')) {
        recipe.refusal = fmt::format("Only Apptainer can copy {}, which is not in the project.", source);
        return;
    }
    const std::string given(unquote(trim(line.substr(end))));
    const std::string target = '/' + (given.empty() ? source : given);
    const std::string folder = target.substr(0, target.rfind('/') + 1);
    const bool is_pattern = target.find_first_of("*?") != std::string::npos;
    recipe.files += fmt::format("mkdir -p {} && pattern={} && (IFS='' && cp -RL $pattern {})\n", shell_quote(folder),
                                shell_quote("./" + source), shell_quote(is_pattern ? folder : target));
}

}  // namespace

EngineRecipe translate_definition(std::string_view definition, const std::string& context) {
    static const Strings known_parts = {"%files", "%post",      "%environment", "%labels",
                                        "%help",  "%runscript", "%startscript", "%test"};
    EngineRecipe recipe;
    recipe.files = fmt::format("set -e\ncd {}\n", shell_quote("/.jsub-build/" + context));
    const std::string text = with_plain_line_ends(definition);
    std::string part;
    int stages = 0;
    for (const std::string_view line : records(text)) {
        const auto halves = split(line, ':', 2);
        const std::string key = halves.size() == 2 ? to_lower(trim(halves.front())) : "";
        const std::string_view value = trim(halves.back());
        if (key == "bootstrap") {
            if (value != "docker" || ++stages > 1)
                recipe.refusal = fmt::format("Only Apptainer can build from {}, or in stages.", value);
        } else if (trim(line).starts_with('%')) {
            part = to_lower(words(line).front());
            if (!is_among(part, known_parts)) recipe.refusal = fmt::format("Only Apptainer can build {}.", part);
        } else if (part.empty() && key == "from" && !value.empty()) {
            recipe.base = words(value).front();
        } else if (part == "%files") {
            add_copy(recipe, line);
        } else if (part == "%post" || part == "%environment") {
            (part == "%post" ? recipe.post : recipe.environment).append(line) += '\n';
        }
        if (!recipe.refusal.empty()) break;
    }
    return recipe;
}

}  // namespace jsub::environment
