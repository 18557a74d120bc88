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

}  // namespace

void fit_to_capabilities(JobPlan& plan, const config::Profile& profile, const Capabilities& capabilities) {
    check_container_runtime(plan, profile, capabilities);
    const std::string nodes = plan.options.value("nodes").value_or("1");
    if (!capabilities.has_compute_nodes && split(nodes, '-').front() != "1") {
        throw Error(Fault::usage, fmt::format("the job asks for {} nodes, and {} is one machine", nodes, profile.name),
                    "Add `-s nodes=1`.");
    }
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
