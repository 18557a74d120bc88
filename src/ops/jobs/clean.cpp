#include "jsub/ops/jobs/clean.hpp"

#include <fmt/format.h>

#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/submit/rerun.hpp"

namespace jsub::ops {

CleanPlan plan_clean(backend::Cluster& cluster, const Strings& ids, std::optional<std::chrono::seconds> age) {
    Strings named;
    for (const job::Job& job : ids.empty() ? std::vector<job::Job>{} : find_jobs(cluster, ids).jobs) {
        check_is_ours(job);
        if (job.id != job.base_id())
            throw Error(Fault::usage, "clean removes whole jobs, not single cells",
                        fmt::format("Run `jsub clean {}`.", job.base_id()));
        if (!job.ended())
            throw Error(Fault::failed, fmt::format("job {} has not ended", job.id),
                        fmt::format("Wait for it, or run `jsub cancel {}`.", job.id));
        named.push_back(job.token);
    }
    const Status status = list_jobs(cluster, true);
    if (!status.queue_error.empty()) throw queue_failure(status);

    CleanPlan plan;
    for (const job::Job& job : status.jobs) {
        if (job.token.empty() || !job.ended()) continue;
        const bool goes = is_among(job.token, named) || (age && job.last_active() <= status.now - age->count());
        if (goes || ids.empty()) (goes ? plan.remove : plan.trim).push_back(job.token);
        if (goes) plan.removed_ids.push_back(job.id);
    }
    return plan;
}

std::map<std::string, backend::Amount> clean(backend::Cluster& cluster, CleanPlan& plan, bool apply) {
    transport::Request request{{"store", "scheduler/queue", "build_lock", "work_files", "clean"},
                               {{"trim", plan.trim}, {"remove", plan.remove}, {"apply", backend::flag(apply)}}};
    request.on_stream = [&](const std::string&, std::string_view text) { cluster.events().tool_output(text); };
    request.timeout = std::chrono::minutes(30);
    const transport::Reply reply = cluster.call_plainly(request);

    const Strings in_use = backend::fields_of(reply["in_use"]);
    for (const std::string& token : backend::fields_of(std::string(reply["in_use"]).append(reply["not_removed"]))) {
        const auto at = std::ranges::find(plan.remove, token) - plan.remove.begin();
        if (is_among(token, in_use))
            cluster.events().note(
                fmt::format("Job {} stays, since a live job comes after it.", plan.removed_ids.at(at)));
        plan.remove.erase(plan.remove.begin() + at);
        plan.removed_ids.erase(plan.removed_ids.begin() + at);
    }
    plan.failures = backend::fields_of(reply["failed"]);
    std::map<std::string, backend::Amount> amounts;
    for (const char* kind : {"source", "packs", "environments", "runs", "leftovers"}) {
        backend::Amount& amount = amounts[kind];
        for (const std::string_view line : records(reply[kind])) {
            amount.files += parse_number<std::uint64_t>(split(line, ' ').front()).value_or(0);
            amount.bytes += parse_number<std::uint64_t>(split(line, ' ').back()).value_or(0);
        }
    }
    return amounts;
}

}  // namespace jsub::ops
