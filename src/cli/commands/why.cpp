#include "jsub/ops/jobs/why.hpp"

#include <fmt/format.h>

#include "jsub/cli/commands/following.hpp"
#include "jsub/cli/views/explanation.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/cli/views/json.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct WhyOptions {
    Strings ids;
};

int run_why(Context& context, const WhyOptions& options) {
    auto [cluster, ids] = context.open_jobs(options.ids);
    const ops::Explanation found = explain(context, cluster, ids);
    Terminal& terminal = context.terminal;
    if (context.json) {
        terminal.print(explanation_json(found));
        return 0;
    }
    const std::string id = found.job.id_of(found.task);
    const std::string text = format_explanation(found, terminal.out());
    terminal.print_line(fmt::format("Job {} ({}) {} {}.", id, printable(found.job.name),
                                    found.task.ended ? "ended as" : "is", describe_state(found.task, terminal.out())));
    terminal.print(!text.empty() ? text
                                 : terminal.with_cluster(fmt::format(
                                       "It neither waits nor has failed. `jsub stats {}` shows what it uses.\n", id)));
    return 0;
}

}  // namespace

void add_why(CLI::App& app, Context& context) {
    auto [command, options] =
        add_command(app, context,
                    {"why", "Watch", "Say why a job waits, or why it failed", {"jsub why", "jsub why 812_3"}}, run_why);
    bind_ids(command, options.ids, "By default, the latest job from this folder");
}

}  // namespace jsub::cli
