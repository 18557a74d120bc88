#include "jsub/backend/google/metrics.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <atomic>

#include "jsub/backend/google/logs.hpp"
#include "jsub/backend/metric_files.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

constexpr std::uint64_t longest_log_beside_files = 256 << 10;

struct MetricSource {
    Object object;
    std::string token;
    std::optional<slurm::TaskIndex> cell;
    /// Empty for a log.
    std::string path = {};
};

bool may_have_metrics(const std::string& path, const Strings& patterns) {
    static const Strings tool_folders = {".git", ".venv", ".pixi", ".cache", "site-packages", "node_modules"};
    static const Strings other_kinds = {".pt",  ".pth", ".ckpt", ".safetensors", ".bin", ".onnx", ".h5", ".pkl",
                                        ".npy", ".npz", ".png",  ".jpg",         ".zip", ".gz",   ".tar"};
    const auto parts = split(path, '/');
    if (std::ranges::any_of(parts, [](std::string_view part) { return is_among(part, tool_folders); }) ||
        is_among(fs::path(path).extension().string(), other_kinds))
        return false;
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        return contains(pattern, "/") ? fnmatch(("*/" + pattern).c_str(), ('/' + path).c_str(), 0) == 0
                                      : fnmatch(pattern.c_str(), std::string(parts.back()).c_str(), 0) == 0;
    });
}

void add_files(std::vector<MetricSource>& sources, Cloud& cloud, const job::Job& job, const StatusQuery& query) {
    const bool has_cells = job.tasks.front().index.has_value();
    const std::string folder = job.workdir + '/';
    for (const Object& object :
         cloud.bucket.list(folder + (query.cell && has_cells ? fmt::format("{}/", *query.cell) : ""))) {
        const auto parts = split(std::string_view(object.path).substr(folder.size()), '/', has_cells ? 2 : 1);
        const std::string path(parts.back());
        if (object.link_target().empty() && may_have_metrics(path, query.metrics->patterns))
            sources.push_back({object, job.work_token,
                               has_cells ? parse_number<slurm::TaskIndex>(parts.front()) : std::nullopt, path});
    }
}

void add_logs(std::vector<MetricSource>& sources, Cloud& cloud, const job::Job& job, const StatusQuery& query) {
    Strings paths;
    std::vector<std::optional<slurm::TaskIndex>> cells;
    for (const job::Task& task : job.tasks) {
        if (query.cell && task.index != query.cell) continue;
        append_all(paths, {task.log, task.error_log});
        cells.insert(cells.end(), 2, task.index);
    }
    const auto logs = find_all(cloud, paths);
    for (size_t i = 0; i < logs.size(); ++i) {
        if (const auto& log = logs[i]) sources.push_back({*log, job.token, cells[i]});
    }
}

// A table may have been written anew with any row changed, so only a log or an event file is read on.
void update(Cloud& cloud, MetricFile& file, const Object& object, std::atomic<std::uint64_t>& done) {
    const bool goes_on = !file.stamp.empty() && !file.is_table() && object.size >= file.received;
    const std::uint64_t offset = goes_on ? file.resume_offset() : 0;
    MetricFileUpdate reading(file, offset, std::nullopt);
    const Sink feed = [&](std::string_view bytes) {
        reading.feed(bytes);
        cloud.events.progress("Reading", done += bytes.size(), 0);
    };
    try {
        if (file.is_table()) {
            cloud.bucket.read_whole(object, feed);
        } else {
            cloud.bucket.read(object.path, feed, offset);
        }
        reading.finish(object.generation);
    } catch (const ReplacedObject&) {
        file.outcome = MetricFile::Outcome::rewritten;
    }
}

}  // namespace

void read_metrics(Cloud& cloud, const Status& status, const StatusQuery& query) {
    const MetricQuery& wanted = *query.metrics;
    std::vector<MetricSource> sources;
    std::set<std::string> folders;
    for (const auto* jobs : {&status.jobs, &status.related}) {
        for (const job::Job& job : *jobs) {
            if (folders.insert(job.workdir).second) add_files(sources, cloud, job, query);
            if (wanted.logs != MetricQuery::Logs::none) add_logs(sources, cloud, job, query);
        }
    }
    std::set<std::pair<std::string, std::optional<slurm::TaskIndex>>> have_files;
    for (const MetricSource& source : sources) {
        if (!source.path.empty()) have_files.emplace(source.token, source.cell);
    }
    std::map<MetricFile*, const Object*> changed;
    for (const auto& [object, token, cell, path] : sources) {
        MetricFile& file = wanted.files.by_name[(path.empty() ? "log " : "") + object.path];
        file.token = token;
        file.cell = cell;
        file.path = path;
        file.modified =
            fmt::format("{}.{:09}", object.modified_ns() / 1'000'000'000, object.modified_ns() % 1'000'000'000);
        file.outcome = MetricFile::Outcome::read;
        if (file.stamp == object.generation) continue;
        if (path.empty() && wanted.logs == MetricQuery::Logs::small && have_files.contains({token, cell}) &&
            object.size > file.received + longest_log_beside_files) {
            file.outcome = MetricFile::Outcome::passed_over;
            continue;
        }
        changed[&file] = &object;
        wanted.files.changed_runs.insert(token);
    }
    const std::vector<std::pair<MetricFile*, const Object*>> updates(changed.begin(), changed.end());
    std::atomic<std::uint64_t> done = 0;
    in_parallel(updates.size(), [&](size_t i) { update(cloud, *updates[i].first, *updates[i].second, done); });
}

}  // namespace jsub::backend::google
