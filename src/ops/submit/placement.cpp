#include "jsub/ops/submit/placement.hpp"

#include <fmt/format.h>

#include "jsub/config/store.hpp"
#include "jsub/ops/several_clusters.hpp"
#include "jsub/ops/submit/datasets.hpp"
#include "jsub/ops/submit/pending.hpp"
#include "jsub/ops/submit/preparation.hpp"

namespace jsub::ops {
namespace {

constexpr std::chrono::minutes same_start{1};

Prospect foresee(backend::Cluster& cluster, project::Project project, const plan::Overrides& overrides) {
    report_pending_submits(cluster);
    Prospect prospect{cluster.profile().name};
    prospect.costs_money = cluster.capabilities().rents_machines;
    prospect.has_earlier_job = has_broken_submit(cluster.profile(), project.folder);
    const bool is_pipeline = !project.jobs.empty();
    std::vector<jobfile::JobSpec> specs = is_pipeline ? project.jobs : std::vector{project.spec};
    const jobfile::JobSpec& named = project.spec;
    if (is_pipeline && !named.key.empty())
        std::erase_if(specs, [&](const jobfile::JobSpec& spec) {
            return spec.key != named.key && !is_among(spec.key, named.earlier_jobs);
        });
    plan::Overrides options_only;
    options_only.options = overrides.options;
    for (const jobfile::JobSpec& spec : specs) {
        project.spec = spec;
        const backend::Forecast forecast =
            cluster.site().forecast(plan_submit(project, is_pipeline ? options_only : overrides, cluster.profile()));
        if (forecast.refusal) throw Error(*forecast.refusal);
        if (&spec == &specs.front() && forecast.start != 0)
            prospect.wait = std::chrono::seconds(std::max<std::int64_t>(forecast.start - forecast.now, 0));
    }
    return prospect;
}

}  // namespace

std::vector<Prospect> rank_clusters(const Strings& names, const project::Project& project,
                                    const plan::Overrides& overrides, const backend::Events& events) {
    std::vector<Prospect> found(names.size());
    std::vector<Prospect> prospects(names.size());
    on_each_cluster(
        names, events,
        [&](size_t place, backend::Cluster& cluster) { found[place] = foresee(cluster, project, overrides); },
        [&](size_t place, const std::optional<Error>& error) {
            prospects[place] = error ? Prospect{names[place], error} : found[place];
        });

    auto soonest = std::chrono::seconds::max();
    for (const Prospect& prospect : prospects) {
        soonest = std::min(soonest, prospect.wait.value_or(soonest));
        if (!prospect.problem || !has_broken_submit(config::load_config().select(prospect.cluster), project.folder))
            continue;
        throw Error(
            prospect.problem->fault(),
            fmt::format("an earlier submit to {} broke off, and may have queued this job; now {}", prospect.cluster,
                        prospect.problem->what()),
            fmt::format("`jsub ps -C {}` finds out. To queue it elsewhere all the same, leave that cluster out.",
                        prospect.cluster));
    }
    std::ranges::stable_sort(prospects, {}, [&](const Prospect& prospect) {
        const auto wait = prospect.wait.value_or(std::chrono::seconds::max());
        return std::tuple(prospect.problem.has_value(), !prospect.has_earlier_job, prospect.costs_money,
                          wait - soonest < same_start ? soonest : wait);
    });
    return prospects;
}

bool may_work_elsewhere(const Error& error) {
    return error.fault() == Fault::rejected || dynamic_cast<const NoSuchDataset*>(&error) != nullptr;
}

}  // namespace jsub::ops
