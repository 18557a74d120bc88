#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/job/report.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/slurm/demand.hpp"
#include "jsub/slurm/limits.hpp"
#include "jsub/slurm/nodes.hpp"
#include "jsub/slurm/reports.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// What a cluster is, and has.
struct Probe {
    config::Facts facts;
    /// Lines that must be added to the profile's `setup`.
    Strings setup;
    /// The site that the profile's root belongs to, if that has been used.
    std::string owner_of_root;
    /// The site's copy of tcloud's settings.
    std::string tcloud_settings;
    /// Absent if the backend uses no Slurm, and empty if it has found none.
    std::optional<std::string> slurm_version;
    std::vector<slurm::Partition> partitions;
    /// As `slurm::parse_limits` reads them.
    std::optional<std::string> limits;
    std::string conda;
    std::string container_runtime;
    /// Commands that jsub needs and the cluster lacks.
    Strings missing;
    /// Whether the scheduler itself is among those.
    bool lacks_scheduler = false;
};

struct Inventory {
    std::vector<slurm::Node> nodes;
    slurm::Limits limits;
};

struct WholeQueue {
    std::vector<job::QueueEntry> entries;
    std::int64_t now = 0;
};

/// How a job would fare in one partition.
struct PartitionForecast {
    std::string name;
    bool is_asked_for = false;
    /// The scheduler's estimate, or 0.
    std::int64_t start = 0;
    /// Why it could not run there.
    std::string problem = {};
};

struct Forecast {
    slurm::Demand demand;
    /// Why the job, as it is, could not be queued or could never start.
    std::optional<Error> refusal;
    /// The scheduler's estimate for the job as it is, or 0.
    std::int64_t start = 0;
    std::vector<PartitionForecast> partitions;
    std::int64_t now = 0;
    /// What a cloud would be asked for, as in `Rental`.
    std::string rental = {};
};

/// The cluster as a whole. Nothing here changes it.
class Site {
public:
    virtual ~Site() = default;

    /// Whether a call would need no login.
    [[nodiscard]] virtual bool is_connected() const = 0;

    /// From now on, a call that would log in fails.
    virtual void forbid_login() = 0;

    virtual Probe probe() = 0;

    /// What the user may ask for. It is also kept in the laptop's cache, as are the limits of the next two.
    virtual slurm::Limits limits() = 0;
    virtual Inventory inventory() = 0;
    virtual Forecast forecast(const plan::JobPlan& plan) = 0;

    /// Everyone's jobs, as far as the site shows them: first those that run, then those that wait.
    virtual WholeQueue everyones_jobs() = 0;
};

}  // namespace jsub::backend
