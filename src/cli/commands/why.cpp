#include "jsub/ops/jobs/why.hpp"

#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/cli/views/explanation.hpp"
#include "jsub/cli/views/jobs.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct WhyOptions {
    Strings ids;
};

Json explanation_json(const ops::Explanation& found) {
    Json object = {{"id", found.job.id_of(found.task)},
                   {"name", found.job.name},
                   {"state", found.task.state},
                   {"reason", found.task.reason}};
    for (const char* key : {"outlook", "cause", "explanation", "command", "lines", "estimated_start", "place",
                            "priority", "factors", "fair_share"})
        object[key] = nullptr;
    if (const auto& failure = found.failure) {
        object.update({{"cause", failure->cause},
                       {"explanation", failure->explanation},
                       {"command", text_or_null(failure->command)},
                       {"lines", failure->lines}});
    }
    if (const auto& waiting = found.waiting) {
        const Strings outlooks = {"later", "blocked", "never"};
        Json factors = Json::object();
        for (const auto& [name, points] : waiting->factors) factors[replace_all(to_lower(name), " ", "_")] = points;
        const Json share = Json::parse(waiting->fair_share, nullptr, false);
        object.update({{"outlook", outlooks.at(static_cast<size_t>(waiting->reason.outlook))},
                       {"explanation", waiting->reason.words},
                       {"command", text_or_null(waiting->reason.command)},
                       {"estimated_start", moment_json(waiting->start)},
                       {"place", waiting->place == 0 ? Json() : Json(waiting->place)},
                       {"priority", value_or_null(waiting->priority)},
                       {"factors", factors},
                       {"fair_share", share.is_number() ? share : Json()}});
    }
    return object;
}

int run_why(Context& context, const WhyOptions& options) {
    Strings ids = options.ids;
    backend::Cluster cluster = context.open_cluster_of(ids);
    const ops::Explanation found = explain(context, cluster, ids);
    Terminal& terminal = context.terminal;
    if (context.json) {
        terminal.print_json(explanation_json(found));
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
