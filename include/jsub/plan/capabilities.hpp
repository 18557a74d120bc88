#pragma once

#include "jsub/config/profile.hpp"
#include "jsub/slurm/options.hpp"
#include "jsub/util/text.hpp"

namespace jsub::plan {

struct JobPlan;

/// What a backend can do. Other code asks this, and never which backend it is.
struct Capabilities {
    /// Ends the sentence that says why something is ignored: "since lab has no scheduler".
    std::string limitation = {};
    /// Whether it does anything with this sbatch option. Those that it does not are dropped, with a note.
    /// Some sites have a plugin that takes `image`.
    bool (*honours)(const slurm::Option& option, bool is_array) = [](const slurm::Option& option, bool) {
        return !slurm::is_vm_option(option.name) || option.name == "image";
    };
    /// Whether jobs run on nodes apart from the host that takes the calls, and may have several.
    bool has_compute_nodes = true;
    bool chooses_gpu_type = true;
    /// Whether a job waits for its CPUs and memory, and is limited to them.
    bool allots_cpus_and_memory = true;
    /// The programs like Docker that may run a job's container where there is no Apptainer.
    Strings container_engines = {};
    /// Whether a job that is to get the user's display must be started from the display's own session.
    bool starts_x11_jobs_in_session = false;
    /// Whether each job costs money, and gets a machine that is made for it.
    bool rents_machines = false;
    /// Whether a job can be held or requeued, or wait for another.
    bool has_own_queue = true;
    /// Gives a job the backend's defaults, and throws a usage Error for what else the backend cannot run.
    void (*complete)(JobPlan& plan, const config::Profile& profile) = [](JobPlan&, const config::Profile&) {};
};

}  // namespace jsub::plan
