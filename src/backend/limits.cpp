#include "jsub/backend/limits.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::backend {
namespace {

// Asking the accounting database takes longer than all the rest of a submit.
constexpr auto confirmation_lasts = std::chrono::minutes(15);

fs::path limits_path(const config::Profile& profile) {
    return cache_folder_of(profile) / "limits";
}

std::string key_of(const slurm::Demand& demand) {
    return short_hash(join({join(demand.partitions, ","), demand.qos, demand.account, join(demand.features, ","),
                            slurm::describe_demand(demand)},
                           "\n"));
}

}  // namespace

slurm::Limits known_limits(const config::Profile& profile) {
    return slurm::parse_limits(read_file(limits_path(profile)).value_or(""));
}

slurm::Limits learn_limits(const config::Profile& profile, const transport::Reply& reply) {
    if (!reply.has("limits")) return known_limits(profile);
    save_to_cache(limits_path(profile), trim(reply["limits"]));
    return slurm::parse_limits(reply["limits"]);
}

Error never_starts(const slurm::Obstacle& obstacle) {
    Strings remedies;
    for (const Strings& remedy : obstacle.remedies) remedies.push_back('`' + slurm::as_flags(remedy) + '`');
    // A shorter time comes last, and is worth naming among many partitions.
    if (remedies.size() > 3) remedies.erase(remedies.begin() + 2, remedies.end() - 1);
    return {Fault::failed, printable("this job can never start: " + obstacle.text),
            remedies.empty() ? "Ask for less. `jsub nodes` shows what there is."
                             : printable(fmt::format("It could with {}.", join(remedies, ", or ")))};
}

LimitCheck::LimitCheck(Cluster& cluster, slurm::Options options) : cluster_(cluster), options_(std::move(options)) {
    const std::string text = read_file(limits_path(cluster.profile())).value_or("");
    const slurm::Limits limits = slurm::parse_limits(text);
    const slurm::Demand demand = slurm::demand_of(options_, limits.variables);
    mark_ = cache_folder_of(cluster.profile()) / "confirmed" / key_of(demand);
    if (slurm::find_obstacle(demand, limits)) {
        judge(learn_limits(cluster.profile(), cluster.call({{"scheduler/queue", "scheduler/limits", "site"}})));
        return;
    }
    std::error_code never;
    const auto confirmed = fs::last_write_time(mark_, never);
    if (never || confirmed < fs::file_time_type::clock::now() - confirmation_lasts) hash_ = sha256(text);
}

void LimitCheck::hear(const transport::Reply& reply) {
    if (!reply.has("limits") && !reply.has("limits_confirmed")) return;
    if (reply.has("limits")) judge(learn_limits(cluster_.profile(), reply));
    hash_.clear();
    save_to_cache(mark_, "");
}

void LimitCheck::judge(const slurm::Limits& limits) const {
    const auto obstacle = slurm::find_obstacle(slurm::demand_of(options_, limits.variables), limits);
    if (!obstacle) return;
    if (obstacle->is_certain) throw never_starts(*obstacle);
    cluster_.events().note(
        printable(fmt::format("Unless the site moves it, this job will never start: {}.", obstacle->text)));
}

}  // namespace jsub::backend
