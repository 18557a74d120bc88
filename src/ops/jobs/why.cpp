#include "jsub/ops/jobs/why.hpp"

#include "jsub/backend/limits.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/setup/site.hpp"
#include "jsub/slurm/directives.hpp"
#include "jsub/slurm/obstacles.hpp"

namespace jsub::ops {
namespace {

using Settings = std::map<std::string, std::string>;

// A job's name comes first on scontrol's line, and may look like any setting.
Settings settings_of_job(std::string_view line) {
    Settings settings = slurm::parse_settings(line.substr(std::min(line.find(" UserId="), line.size())));
    settings["JobId"] = slurm::parse_settings(line)["JobId"];
    return settings;
}

bool competes(std::string_view reason) {
    return is_among(reason, Strings{"None", "Priority", "Resources"}) || reason.starts_with("Nodes") ||
           reason.starts_with("ReqNodeNotAvail");
}

void find_place(Waiting& waiting, std::string_view competitors, const std::string& id) {
    waiting.place = 1;
    for (const std::string_view line : records(competitors)) {
        const Strings fields = words(line);
        if (fields.size() < 3 || !is_digits(fields[0]) || fields[1] == id || !competes(fields[2])) continue;
        const auto priority = parse_number(fields[0]);
        ++waiting.competitors;
        if (priority > waiting.priority || (priority == waiting.priority && slurm::id_precedes(fields[1], id)))
            ++waiting.place;
    }
}

void read_priority(Waiting& waiting, const transport::Reply& reply) {
    const Strings names = {"age", "fair share", "size", "partition", "QoS"};
    for (const std::string_view line : records(reply["factors"])) {
        const Strings points = words(line);
        if (points.size() != names.size() || !waiting.factors.empty()) continue;
        for (size_t i = 0; i < names.size(); ++i)
            waiting.factors.emplace_back(names[i], parse_number(points[i]).value_or(0));
    }
    for (const std::string_view line : records(reply["shares"])) {
        const auto fields = split(line, '|');
        if (trim(fields.front()) == waiting.account) waiting.fair_share = fields.back();
    }
}

Waiting explain_wait(const Inspection& found, const job::Task& task, const slurm::Limits& limits) {
    Settings settings = settings_of_job(found.reply["waiting"]);
    Waiting waiting{slurm::explain_reason(task.reason), task.partition};
    slurm::WaitReason& reason = waiting.reason;
    const auto obstacle =
        found.reply.has("limits") ? slurm::find_obstacle(slurm::demand_of_queued(settings), limits) : std::nullopt;
    if (obstacle) {
        reason = {slurm::Outlook::never, obstacle->text, "jsub cancel {id}"};
        if (!obstacle->remedies.empty() && !found.job.token.empty())
            reason.command += " && jsub rerun {id} " + slurm::as_flags(obstacle->remedies.front());
    } else if (task.reason == "Dependency") {
        reason.words += ": " + replace_all(settings["Dependency"], "(unfulfilled)", "");
    } else if (task.reason == "BeginTime" && task.restarts > 0) {
        reason.words = "it has just been queued again, and Slurm lets a short while pass first";
    }
    reason.command = replace_all(reason.command, "{id}", found.job.id);
    if (reason.outlook != slurm::Outlook::later) return waiting;

    waiting.start = task.reason == "BeginTime" ? parse_number(settings["EligibleTime"]).value_or(0)
                                               : credible_start(settings["StartTime"], found.now);
    waiting.priority = parse_number(settings["Priority"]);
    waiting.account = settings["Account"] == "(null)" ? "" : settings["Account"];
    if (waiting.priority && (task.reason.empty() || competes(words(task.reason).front())))
        find_place(waiting, found.reply["competitors"], settings["JobId"]);
    read_priority(waiting, found.reply);
    return waiting;
}

// An earlier attempt had its own end. What a program says as it fails is in its error stream, so that comes last.
std::string log_ends_of(const job::Task& task, const transport::Reply& reply) {
    std::string ends;
    for (const std::string& path : {task.log, task.error_log == task.log ? "" : task.error_log}) {
        const std::string_view log = reply["log " + path];
        const size_t attempt = log.rfind("\n=== jsub: attempt ");
        ends.append(log.substr(attempt == std::string::npos ? 0 : attempt)) += '\n';
    }
    return ends;
}

slurm::Options options_of(const job::Task& task, const transport::Reply& reply) {
    slurm::Options options;
    if (!task.partition.empty()) options.set({"partition", task.partition});
    for (const slurm::Directive& directive : slurm::read_directives(reply["directives"], "job.sh").directives)
        options.set(directive.option);
    return options;
}

// A job that has just written its end is about to be listed as ended.
Inspection inspect_once_ended(backend::Cluster& cluster, const Strings& ids) {
    for (int tries = 1;; ++tries) {
        Inspection found = inspect_job(cluster, ids, {"scheduler/limits", "scheduler/reports", "usage", "why"});
        if (!found.job.summary().ending || tries == 5) return found;
        pause_for(std::chrono::milliseconds(200 * tries));
    }
}

const job::Task& task_to_explain(const Inspection& found) {
    const auto rank = [&](const job::Task& task) {
        if (task.ended && task.state != "COMPLETED" && task.state != "CANCELLED")
            return found.reply.has("log " + task.log) ? 0 : 1;
        return task.state == "PENDING" ? 2 : !task.ended ? 3 : task.state == "CANCELLED" ? 4 : 5;
    };
    return *std::ranges::min_element(found.job.tasks, {}, rank);
}

}  // namespace

Explanation explain_job(backend::Cluster& cluster, const Strings& ids) {
    const Inspection found = inspect_once_ended(cluster, ids);
    const job::Job& job = found.job;
    Explanation explanation{job, task_to_explain(found), found.now};
    const job::Task& task = explanation.task;
    if (task.state == "PENDING") {
        explanation.waiting = explain_wait(found, task, slurm::parse_limits(found.reply["limits"]));
    } else if (task.ended && task.state != "COMPLETED") {
        diagnosis::FailedTask failed{job.tasks.size() > 1 ? job.id + " --failed" : job.id,
                                     task,
                                     log_ends_of(task, found.reply),
                                     usage_in(found.reply),
                                     job.time_limit,
                                     backend::known_limits(cluster.profile()),
                                     options_of(task, found.reply),
                                     job.project,
                                     cluster.profile().has_scheduler()};
        std::erase_if(failed.usage, [&](const NodeUsage& node) { return node.cell != task.index; });
        diagnosis::Diagnosis& failure = explanation.failure.emplace(diagnosis::diagnose(failed));
        // Only `rerun` takes --failed, and neither it nor the others know a job that jsub did not submit.
        if (!failure.command.starts_with("jsub rerun"))
            failure.command = replace_all(failure.command, failed.id, job.id_of(task));
        if (job.token.empty()) failure.command.clear();
        if (job.kind == "run" && failure.cause == "unknown")
            failure = {"unknown", "Its output went to your terminal, so there is no log to go by."};
        if (job.token.empty() && failure.cause == "unknown")
            failure.explanation = "It was not submitted with jsub, so its log is not known.";
    }
    return explanation;
}

}  // namespace jsub::ops
