#include "jsub/cli/views/jobs.hpp"

#include <fmt/format.h>

#include <map>

#include "jsub/cli/terminal/table.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

Style state_style(const job::Task& task) {
    if (task.state == "COMPLETED") return Style::green;
    if (task.state == "CANCELLED") return Style::dim;
    if (task.state == "RUNNING") return Style::cyan;
    return task.ended && task.state != "UNKNOWN" ? Style::red : Style::yellow;
}

std::string state_detail(const job::Task& task) {
    if (!task.ended) return task.state == "PENDING" || task.nodes.empty() ? task.reason : task.nodes;
    if (task.state != "FAILED") return task.started == 0 && contains(task.reason, "dependency") ? task.reason : "";
    if (!task.exit) return task.reason;
    if (task.exit->signal == 0) return fmt::format("exit {}", task.exit->code);
    return fmt::format("exit {}, signal {}", task.exit->code, task.exit->signal);
}

std::map<std::string, size_t> count_states(const job::Job& job) {
    std::map<std::string, size_t> counts;
    for (const job::Task& task : job.tasks) ++counts[task.state];
    return counts;
}

std::string array_detail(const job::Job& job) {
    Strings parts;
    for (const auto& [state, count] : count_states(job)) parts.push_back(fmt::format("{} {}", count, to_lower(state)));
    return join(parts, ", ");
}

Json task_json(const job::Job& job, const job::Task& task, const std::string& id, const std::string& cluster) {
    Json values = Json::object();
    for (size_t i = 0; i < job.keys.size() && i < task.values.size(); ++i) values[job.keys[i]] = task.values[i];
    return {{"id", id},
            {"name", job.name},
            {"cluster", cluster},
            {"state", task.state},
            {"reason", task.reason},
            {"exit_code", task.exit ? Json(task.exit->code) : Json()},
            {"signal", task.exit ? Json(task.exit->signal) : Json()},
            {"restarts", task.restarts},
            {"partition", text_or_null(task.partition)},
            {"nodes", text_or_null(task.nodes)},
            {"submitted", moment_json(job.submitted)},
            {"started", moment_json(task.started)},
            {"ended", moment_json(task.finished)},
            {"log", text_or_null(task.log)},
            {"workdir", text_or_null(job.workdir_of(task))},
            {"project", text_or_null(job.project)},
            {"commit", text_or_null(job.origin.commit)},
            {"dirty", job.origin.commit.empty() ? Json() : Json(job.origin.dirty)},
            {"slurm_id", task.slurm_id},
            {"values", values}};
}

bool is_folded(const job::Job& job, bool each_task) {
    return !each_task && job.tasks.front().index && job.id == job.base_id();
}

}  // namespace

std::string describe_state(const job::Task& task, const Stream& stream) {
    const std::string detail = printable(state_detail(task));
    return stream.styled(state_style(task), printable(task.state)) + (detail.empty() ? "" : " (" + detail + ')');
}

std::string jobs_table(const ops::Status& status, bool each_task, const Stream& stream) {
    std::vector<Row> rows;
    const auto add_row = [&](const job::Job& job, const job::Task& task, const std::string& id,
                             const std::string& detail) {
        rows.push_back({{id},
                        {job.name},
                        {task.state, state_style(task)},
                        {task.started != 0 ? slurm::format_duration(task.elapsed(status.now)) : "-"},
                        {task.partition},
                        {format_moment(job.submitted, status.now)},
                        {detail}});
    };
    for (const job::Job& job : status.jobs) {
        if (is_folded(job, each_task)) {
            add_row(job, job.summary(), job.id, array_detail(job));
            continue;
        }
        for (const job::Task& task : job.tasks) {
            add_row(job, task, job.id_of(task), state_detail(task));
            if (!task.values.empty()) rows.back()[1] = {jobfile::describe_cell(job.keys, task.values)};
        }
    }
    using enum Column::Kind;
    return format_table({{"ID"},
                         {"NAME", elastic},
                         {"STATE"},
                         {"TIME", number},
                         {"PARTITION", elastic},
                         {"SUBMITTED"},
                         {"DETAIL", elastic}},
                        rows, stream);
}

Json jobs_json(const std::vector<job::Job>& jobs, bool each_task, const std::string& cluster) {
    Json list = Json::array();
    for (const job::Job& job : jobs) {
        if (is_folded(job, each_task)) {
            list.push_back(task_json(job, job.summary(), job.id, cluster));
            list.back().update({{"log", nullptr},
                                {"slurm_id", job.id},
                                {"values", Json::object()},
                                {"workdir", text_or_null(job.workdir)},
                                {"tasks", count_states(job)}});
            continue;
        }
        for (const job::Task& task : job.tasks) list.push_back(task_json(job, task, job.id_of(task), cluster));
    }
    return list;
}

std::string queue_table(const ops::WholeQueue& queue, const Stream& stream) {
    std::vector<Row> rows;
    for (const slurm::QueueEntry& entry : queue.entries) {
        const std::int64_t gpus = slurm::amount_of(entry.resources, slurm::any_gpu);
        const std::chrono::seconds elapsed(std::max<std::int64_t>(queue.now - entry.started, 0));
        rows.push_back({{entry.id},
                        {entry.user},
                        {entry.name},
                        {entry.state, entry.state == "RUNNING" ? Style::cyan : Style::yellow},
                        {entry.started != 0 ? slurm::format_duration(elapsed) : "-"},
                        {entry.partition},
                        {gpus > 0 ? std::to_string(gpus) : "-"},
                        {entry.nodes.empty() ? entry.reason : entry.nodes}});
    }
    using enum Column::Kind;
    return format_table({{"ID", elastic},
                         {"USER", elastic},
                         {"NAME", elastic},
                         {"STATE"},
                         {"TIME", number},
                         {"PARTITION", elastic},
                         {"GPUS", number},
                         {"DETAIL", elastic}},
                        rows, stream);
}

Json queue_json(const ops::WholeQueue& queue) {
    Json list = Json::array();
    for (const slurm::QueueEntry& entry : queue.entries) {
        list.push_back({{"id", entry.id},
                        {"name", entry.name},
                        {"user", entry.user},
                        {"state", entry.state},
                        {"reason", entry.reason},
                        {"exit_code", nullptr},
                        {"partition", entry.partition},
                        {"nodes", text_or_null(entry.nodes)},
                        {"started", moment_json(entry.started)},
                        {"resources", entry.resources}});
    }
    return list;
}

}  // namespace jsub::cli
