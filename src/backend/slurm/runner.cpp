#include "jsub/backend/slurm/runner.hpp"

#include "jsub/backend/host/status_reply.hpp"
#include "jsub/backend/slurm/rejection.hpp"
#include "jsub/backend/slurm/reports.hpp"
#include "jsub/slurm/reports.hpp"

namespace jsub::backend {
namespace {

// A job's name comes first on scontrol's line, and may look like any setting.
std::map<std::string, std::string> settings_of_job(std::string_view line) {
    auto settings = slurm::parse_settings(line.substr(std::min(line.find(" UserId="), line.size())));
    settings["JobId"] = slurm::parse_settings(line)["JobId"];
    return settings;
}

void add_priority_facts(diagnosis::WaitFacts& facts, const calls::Status::Reply& reply) {
    for (const std::string_view line : records(reply.competitors)) {
        const Strings fields = words(line);
        if (fields.size() >= 3 && is_digits(fields[0]))
            facts.competitors.push_back({fields[1], parse_number(fields[0]).value_or(0), fields[2]});
    }
    const Strings names = {"age", "fair share", "size", "partition", "QoS"};
    for (const std::string_view line : records(reply.factors)) {
        const Strings points = words(line);
        if (points.size() != names.size() || !facts.factors.empty()) continue;
        for (size_t i = 0; i < names.size(); ++i)
            facts.factors.emplace_back(names[i], parse_number(points[i]).value_or(0));
    }
    for (const std::string_view line : records(reply.shares)) {
        const auto fields = split(line, '|');
        if (trim(fields.front()) == facts.account) facts.fair_share = fields.back();
    }
}

diagnosis::WaitFacts read_wait_facts(const calls::Status::Reply& reply) {
    auto settings = settings_of_job(reply.waiting);
    diagnosis::WaitFacts facts;
    if (reply.limits)
        facts.obstacle = slurm::find_obstacle(slurm::demand_of_queued(settings), slurm::parse_limits(*reply.limits));
    facts.dependency = replace_all(settings["Dependency"], "(unfulfilled)", "");
    facts.eligible = parse_number(settings["EligibleTime"]).value_or(0);
    facts.start = slurm::credible_start(settings["StartTime"], reply.clock);
    facts.own_id = settings["JobId"];
    facts.priority = parse_number(settings["Priority"]);
    facts.account = slurm::unless_none(settings["Account"]);
    add_priority_facts(facts, reply);
    return facts;
}

}  // namespace

plan::Capabilities slurm_capabilities() {
    return {.limitation = "has Slurm", .starts_x11_jobs_in_session = true};
}

// The job's script has all that sbatch needs.
void SlurmRunner::add_launch_inputs(calls::Submit& /*call*/, const plan::JobPlan& /*plan*/) const {}

Error SlurmRunner::explain_launch_failure(const calls::Submit::Reply& reply, const plan::JobPlan& plan) const {
    return explain_rejection(reply.notices, plan.options, slurm::parse_partitions(reply.partitions));
}

void SlurmRunner::add_status_inputs(calls::Status& call) const {
    call.queue_format = queue_format();
    call.accounting_format = accounting_format();
}

Status SlurmRunner::read_status_reply(const calls::Status::Reply& reply, const StatusQuery& query) const {
    Status status = read_status(reply, query, host().profile(), {"Slurm", parse_queue, parse_accounting});
    if (query.detail == StatusQuery::Detail::causes) status.causes.wait = read_wait_facts(reply);
    return status;
}

}  // namespace jsub::backend
