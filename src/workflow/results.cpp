#include "jsub/workflow/results.hpp"

#include <fstream>

#include "jsub/snapshot/ignore_rules.hpp"
#include "jsub/workflow/recall.hpp"
#include "jsub/workflow/rsync.hpp"

namespace jsub::workflow {
namespace {

// A pattern that names a folder takes all that is in it.
bool is_included(const snapshot::IgnoreRules& patterns, std::string_view path) {
    for (bool is_folder = false;; is_folder = true) {
        if (const auto verdict = patterns.judge(path, is_folder)) return verdict == snapshot::Verdict::drop;
        if (!contains(path, "/")) return false;
        path = path.substr(0, path.rfind('/'));
    }
}

fs::path make_destination(const Job& job, const std::string& destination) {
    const fs::path folder = destination.empty() ? fs::path("jsub-results") / job.base_id() : fs::path(destination);
    fs::create_directories(folder);
    if (destination.empty() && !fs::exists("jsub-results/.gitignore"))
        std::ofstream("jsub-results/.gitignore") << "*\n";
    return fs::canonical(folder);
}

}  // namespace

Transfer download_results(Cluster& cluster, const Job& job, const std::string& destination, const Strings& patterns) {
    check_is_ours(job);
    Strings cells;
    for (const Task& task : job.tasks) {
        if (task.index && !job.shares_workdir) cells.push_back(std::to_string(*task.index));
    }
    remote::Request request{{"work_files", "results"}, {{"token", job.token}, {"cells", cells}}};
    request.patience = std::chrono::minutes(30);
    const remote::Reply reply = cluster.query(request);

    const snapshot::IgnoreRules rules(join(patterns, "\n"));
    std::string list;
    for (const std::string_view path : records(reply["results"], '\0')) {
        if (patterns.empty() || is_included(rules, path.substr(path.find('/') + 1))) list.append(path) += '\0';
    }
    if (list.empty()) return {job.workdir, ""};

    const TemporaryFolder scratch;
    replace_file(scratch.path() / "list", list);
    const std::string local = make_destination(job, destination);
    RsyncJob copy{false,
                  local + '/',
                  job.workdir + '/',
                  {"--links", "--from0", "--files-from=" + (scratch.path() / "list").string()}};
    copy.total_bytes = parse_number<std::uint64_t>(reply["size"]).value_or(0);
    const RsyncProgress moved = run_rsync(cluster, copy);
    return {job.workdir, local, moved.files, moved.bytes};
}

}  // namespace jsub::workflow
