#include <fmt/format.h>

#include "jsub/cli/command.hpp"
#include "jsub/jobfile/editing.hpp"
#include "jsub/util/display.hpp"
#include "jsub/workflow/project.hpp"

namespace jsub::cli {
namespace {

struct AddOptions {
    Strings packages;
    bool pip = false;
};

int run_add(Context& context, const AddOptions& options) {
    const fs::path file = workflow::find_job_file(".").lexically_normal();
    std::string text = workflow::read_small_file(file);
    const jobfile::Environment before = jobfile::parse_job_file(text, file).environment;
    for (const std::string& package : options.packages)
        text = jobfile::add_dependency(text, file, std::string(trim(package)), options.pip);
    replace_file(file, text);

    context.terminal.print_line(printable(fmt::format("Added {} to {}.", join(options.packages, ", "), file.string())));
    if (!before.name.empty() && !before.has_packages() && before.file.empty()) {
        context.terminal.note(printable(fmt::format(
            "The job no longer uses the existing '{}': jsub builds one with only what the file lists.", before.name)));
    }
    return 0;
}

}  // namespace

void add_add(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"add",
                                           "Environments",
                                           "Add packages to the job file's dependencies",
                                           {"jsub add numpy python=3.11", "jsub add --pip wandb"},
                                           false},
                                          run_add);
    command.add_option("PACKAGE", options.packages, "As conda or pip takes it")->required();
    command.add_flag("--pip", options.pip, "Install with pip");
}

}  // namespace jsub::cli
