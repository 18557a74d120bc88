#include "jsub/ops/submit/limit_check.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/backend/limits.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::ops {
namespace {

// Asking the accounting database takes longer than all the rest of a submit.
constexpr auto confirmation_lasts = std::chrono::minutes(15);

std::string key_of(const slurm::Demand& demand) {
    return short_hash(join({join(demand.partitions, ","), demand.qos, demand.account, join(demand.features, ","),
                            slurm::describe_demand(demand)},
                           "\n"));
}

}  // namespace

LimitCheck::LimitCheck(backend::Cluster& cluster, slurm::Options options)
    : cluster_(cluster), options_(std::move(options)) {
    const std::string text = backend::known_limits_text(cluster.profile());
    const slurm::Limits limits = slurm::parse_limits(text);
    const slurm::Demand demand = slurm::demand_of(options_, limits.variables);
    confirmation_ = backend::cache_folder_of(cluster.profile()) / "confirmed" / key_of(demand);
    if (slurm::find_obstacle(demand, limits)) {
        judge(cluster.site().limits());
        return;
    }
    std::error_code never;
    const auto confirmed = fs::last_write_time(confirmation_, never);
    if (never || confirmed < fs::file_time_type::clock::now() - confirmation_lasts) hash_ = sha256(text);
}

void LimitCheck::learn_from(const backend::SubmitReply& reply) {
    const auto* changed = std::get_if<backend::LimitsChanged>(&reply.outcome);
    if (changed == nullptr && !reply.limits_confirmed) return;
    if (changed != nullptr) judge(backend::learn_limits(cluster_.profile(), changed->limits));
    hash_.clear();
    backend::save_to_cache(confirmation_, "");
}

void LimitCheck::judge(const slurm::Limits& limits) const {
    const auto obstacle = slurm::find_obstacle(slurm::demand_of(options_, limits.variables), limits);
    if (!obstacle) return;
    if (obstacle->is_certain) throw backend::never_starts(*obstacle);
    cluster_.events().note(
        printable(fmt::format("Unless the site moves it, this job will never start: {}.", obstacle->text)));
}

}  // namespace jsub::ops
