#include <fmt/format.h>

#include "jsub/cli/commands/command.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/error.hpp"

namespace jsub::cli {
namespace {

struct CompletionOptions {
    std::string shell;
};

int run_completion(Context& context, const CompletionOptions& options) {
    const std::map<std::string, std::string> files = {{"bash", "jsub.bash"}, {"fish", "jsub.fish"}, {"zsh", "_jsub"}};
    if (!files.contains(options.shell)) {
        throw Error(Fault::usage, fmt::format("jsub has no completion for '{}'", options.shell),
                    "Name bash, zsh or fish.");
    }
    context.terminal.print(embedded("../completions/" + files.at(options.shell)));
    return 0;
}

}  // namespace

void add_completion(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"completion",
                                           "Set up",
                                           "Print the script that makes Tab work in your shell",
                                           {"eval \"$(jsub completion bash)\"   # in ~/.bashrc",
                                            "eval \"$(jsub completion zsh)\"    # in ~/.zshrc, after compinit",
                                            "jsub completion fish | source    # in ~/.config/fish/config.fish"},
                                           false},
                                          run_completion);
    command.add_option("SHELL", options.shell, "bash, zsh or fish")->type_name("SHELL")->required();
}

}  // namespace jsub::cli
