#include "jsub/plan/fitting.hpp"

#include <fmt/format.h>

#include "jsub/slurm/demand.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"

namespace jsub::plan {
namespace {

void check_container_runtime(const JobPlan& plan, const config::Profile& profile, const Capabilities& capabilities) {
    const std::string runtime = fs::path(profile.container_runtime).filename();
    const bool needs_engine = plan.spec.environment.kind() == jobfile::EnvironmentKind::container &&
                              (contains(runtime, "docker") || contains(runtime, "podman"));
    if (!needs_engine || !capabilities.container_engines.empty()) return;
    throw Error(Fault::usage, fmt::format("jsub runs {} only on a host with no scheduler", runtime),
                "Run `jsub config unset container_runtime` to use Apptainer.");
}

void check_needs_no_queue(const JobPlan& plan, const config::Profile& profile, const Capabilities& capabilities) {
    const jobfile::JobSpec& spec = plan.spec;
    if (!spec.key.empty() || !spec.after.empty() || !spec.after_any.empty() || plan.options.has("dependency")) {
        throw unable_to(
            "wait for another, or be one of a pipeline", profile, capabilities,
            spec.call ? "`max_workers` needs that for single calls. Leave it out, or use `map`."
                      : "Submit each job from a file of its own, once `jsub wait` has returned for the one before.");
    }
    if (plan.options.has("hold") || plan.options.has("begin"))
        throw unable_to("be held", profile, capabilities, "Submit it when it is to start.");
}

}  // namespace

Error unable_to(const std::string& action, const config::Profile& profile, const Capabilities& capabilities,
                const std::string& hint) {
    return {Fault::usage, fmt::format("a job cannot {}, since {} {}", action, profile.name, capabilities.limitation),
            hint};
}

void fit_to_capabilities(JobPlan& plan, const config::Profile& profile, const Capabilities& capabilities) {
    if (!capabilities.has_own_queue) check_needs_no_queue(plan, profile, capabilities);
    check_container_runtime(plan, profile, capabilities);
    const std::string nodes = plan.options.value("nodes").value_or("1");
    if (!capabilities.has_compute_nodes && split(nodes, '-').front() != "1") {
        if (capabilities.rents_machines)
            throw unable_to("have several nodes", profile, capabilities, "Add `-s nodes=1`.");
        throw Error(Fault::usage, fmt::format("the job asks for {} nodes, and {} is one machine", nodes, profile.name),
                    "Add `-s nodes=1`.");
    }
    capabilities.complete(plan, profile);
    Strings ignored;
    for (const slurm::Option& option : plan.options.in_force()) {
        if (capabilities.honours(option, plan.options.has("array") || !plan.spec.sweep.keys.empty())) continue;
        ignored.push_back(option.name);
        plan.options.set({option.name, {}, true});
    }
    const auto has_type = [](const auto& entry) { return entry.first.starts_with(slurm::any_gpu + ':'); };
    if (!capabilities.chooses_gpu_type && std::ranges::any_of(slurm::demand_of(plan.options).in_all, has_type))
        ignored.emplace_back("the GPU's type");
    if (!ignored.empty())
        plan.notes.push_back(printable(
            fmt::format("Ignored, since {} {}: {}.", profile.name, capabilities.limitation, join(ignored, ", "))));
}

}  // namespace jsub::plan
