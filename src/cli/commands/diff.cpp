#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/compare.hpp"
#include "jsub/ops/jobs/history.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/rerun.hpp"
#include "jsub/project/project.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {
namespace {

struct DiffOptions {
    Strings ids;
};

void print_difference(Terminal& terminal, const ops::Difference& difference) {
    const auto print = [&](const std::string& line) {
        const Style style = line.starts_with("diff ") ? Style::bold
                            : line.starts_with('-')   ? Style::red
                            : line.starts_with('+')   ? Style::green
                                                      : Style::plain;
        terminal.print_line(terminal.out().is_terminal() ? terminal.out().styled(style, printable_lines(line)) : line);
    };
    for (const std::string& fact : difference.before) print("- " + printable(fact));
    for (const std::string& fact : difference.after) print("+ " + printable(fact));
    for (const std::string_view line : records(difference.patch)) print(std::string(line));
    if (difference.before.empty() && difference.after.empty() && difference.files.empty())
        terminal.note("There is no difference.");
}

int run_diff(Context& context, const DiffOptions& options) {
    if (options.ids.size() > 2)
        throw Error(Fault::usage, "diff compares two jobs, or one with this folder", "Give one or two ids.");
    const std::vector<JobsOnCluster> groups = context.locate_jobs(options.ids);
    const auto recall = [](backend::Cluster& cluster, const Strings& ids) {
        const job::Job job = ops::find_jobs(cluster, ids).jobs.front();
        project::Project project = ops::load_stored_project(cluster, job);
        if (job.id != job.base_id()) ops::narrow_to_tasks(project, job.tasks);
        return project;
    };
    const Strings& first_ids = groups.front().ids;
    backend::Cluster first = context.open_cluster(groups.front().cluster);
    const project::Project before = recall(first, first_ids.empty() ? first_ids : Strings{first_ids.front()});
    backend::Cluster second = context.open_cluster(groups.back().cluster);
    const project::Project after = options.ids.size() == 2 ? recall(second, {groups.back().ids.back()})
                                                           : project::load_project(ops::current_folder().path);
    const ops::Difference difference = ops::compare_projects(first, before, second, after);
    if (!context.json) {
        print_difference(context.terminal, difference);
        return 0;
    }
    Json files = Json::array();
    for (const auto& [path, change] : difference.files) files.push_back({{"path", path}, {"change", change}});
    context.terminal.print_json(
        {{"before", difference.before}, {"after", difference.after}, {"files", files}, {"patch", difference.patch}});
    return 0;
}

}  // namespace

void add_diff(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"diff",
                                           "Watch",
                                           "Show how two jobs differ in code, options and environment",
                                           {"jsub diff 812 815", "jsub diff 812     # against this folder now"}},
                                          run_diff);
    bind_ids(command, options.ids, "Two jobs, or one to compare with this folder");
}

}  // namespace jsub::cli
