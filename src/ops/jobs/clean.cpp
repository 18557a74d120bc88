#include "jsub/ops/jobs/clean.hpp"

#include <fmt/format.h>

#include "jsub/ops/jobs/status.hpp"

namespace jsub::ops {

CleanPlan plan_clean(backend::Cluster& cluster, const job::Ids& ids, std::optional<std::chrono::seconds> age) {
    const backend::Status found = ids.empty() ? backend::Status{} : find_jobs(cluster, ids);
    found.throw_if_unanswered();
    Strings named;
    for (const job::Job& job : found.jobs) {
        job::check_is_ours(job);
        if (job.id != job.base_id())
            throw Error(Fault::usage, "clean removes whole jobs, not single cells",
                        fmt::format("Run `jsub clean {}`.", job.base_id()));
        if (!job.ended())
            throw Error(Fault::failed, fmt::format("job {} has not ended", job.id),
                        fmt::format("Wait for it, or run `jsub cancel {}`.", job.id));
        named.push_back(job.token);
    }
    const backend::Status status = list_jobs(cluster, true);
    status.throw_if_unanswered();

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
    const backend::CleanReport report = cluster.store().clean(plan.trim, plan.remove, apply);
    const auto drop_from_plan = [&](const std::string& token) {
        const auto at = std::ranges::find(plan.remove, token) - plan.remove.begin();
        std::string id = plan.removed_ids.at(at);
        plan.remove.erase(plan.remove.begin() + at);
        plan.removed_ids.erase(plan.removed_ids.begin() + at);
        return id;
    };
    for (const std::string& token : report.spared)
        cluster.events().note(fmt::format("Job {} stays, since a live job comes after it.", drop_from_plan(token)));
    for (const std::string& token : report.not_removed) drop_from_plan(token);
    plan.failures = report.failures;
    return report.amounts;
}

}  // namespace jsub::ops
