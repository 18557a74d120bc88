#include "jsub/backend/google/site.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/access.hpp"
#include "jsub/backend/google/backend.hpp"
#include "jsub/backend/google/order.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::backend::google {
namespace {

// Of the bucket's layout.
constexpr std::string_view bucket_format = "1";

}  // namespace

Probe ProjectSite::probe() {
    Probe probe;
    probe.facts.site = check_access(*cloud_);
    probe.facts.home = cloud_->profile.in_home("~");
    probe.facts.account = "root";
    probe.facts.foreign_home = home_folder();
    probe.container_runtime = "docker";
    // Another project or region would not find the jobs of this one, and would think that they had ended.
    const std::string own = fmt::format("{} {} {}", bucket_format, cloud_->profile.project, cloud_->profile.region);
    const std::string root = address_of(cloud_->profile.root_folder());
    if (const std::string stored = cloud_->bucket.claim(cloud_->path("format"), own); stored != own) {
        const auto fields = split(stored, ' ');
        if (fields.front() != bucket_format || fields.size() != 3)
            throw Error(Fault::failed, root + " was written by a newer jsub", "Upgrade jsub.");
        throw Error(Fault::failed,
                    printable(fmt::format("{} holds the jobs of the project {} in {}", root, fields[1], fields[2])),
                    "Give this cluster a bucket of its own, in its own region.");
    }
    if (cloud_->bucket.find(cloud_->path("bin/micromamba"))) probe.conda = cloud_->path("bin/micromamba");
    return probe;
}

Inventory ProjectSite::inventory() {
    throw Error(Fault::failed,
                fmt::format("{} has no nodes, since it {}", cloud_->profile.name, capabilities().limitation),
                "`jsub check` says what a job would rent.");
}

Forecast ProjectSite::forecast(const plan::JobPlan& plan) {
    return {slurm::demand_of(plan.options), {}, 0, {}, unix_time(), describe_order(order_for(plan))};
}

WholeQueue ProjectSite::everyones_jobs() {
    throw Error(
        Fault::failed,
        fmt::format("only your own jobs are known, since {} {}", cloud_->profile.name, capabilities().limitation),
        "`gcloud batch jobs list` shows those of the whole project.");
}

}  // namespace jsub::backend::google
