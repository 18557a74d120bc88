#include "jsub/plan/launcher.hpp"

#include <fmt/format.h>

#include "jsub/jobfile/launchers.hpp"
#include "jsub/slurm/demand.hpp"
#include "jsub/util/display.hpp"

namespace jsub::plan {
namespace {

// The least of a count or a range such as `2-4`.
std::int64_t count_option(const slurm::Options& options, std::string_view name, std::int64_t otherwise) {
    const std::string value = options.value(name).value_or("");
    return parse_number(split(value, '-').front()).value_or(otherwise);
}

bool may_share_a_node(const slurm::Options& options) {
    if (options.has("ntasks-per-node")) return count_option(options, "ntasks-per-node", 1) > 1;
    return count_option(options, "ntasks", 1) > count_option(options, "nodes", 1) || options.has("ntasks-per-gpu");
}

bool asks_for_one_task(const slurm::Options& options) {
    if (options.has("ntasks")) return count_option(options, "ntasks", 1) == 1;
    // Slurm works out a count of tasks from these.
    const bool counts_by_gpus = options.has("ntasks-per-gpu") || (options.has("gpus-per-task") && options.has("gpus"));
    return !counts_by_gpus && count_option(options, "ntasks-per-node", 1) == 1 &&
           is_among(options.value("nodes").value_or("1"), Strings{"1", "1-1"});
}

jobfile::OwnLauncher own_launcher_of(const jobfile::JobSpec& spec) {
    const std::string program = jobfile::find_own_launcher(join(spec.entrypoint, "\n"));
    const bool outranks_script = is_among(program, jobfile::job_wide_launchers) || !spec.own_launcher;
    return outranks_script ? jobfile::OwnLauncher{program, "The entrypoint"} : *spec.own_launcher;
}

}  // namespace

bool requests_gpus(const slurm::Options& options) {
    for (const slurm::Option& option : options.in_force()) {
        const std::string value = option.value.value_or("");
        if (option.name.starts_with("gpus") && value != "0" && !value.ends_with(":0")) return true;
        if (option.name != "gres" && option.name != "tres-per-task") continue;
        for (const std::string_view resource : split(value, ',')) {
            const bool is_gpu =
                contains(resource, "gpu") || resource.starts_with("shard") || resource.starts_with("mps");
            if (is_gpu && !resource.ends_with(":0") && !resource.ends_with("=0")) return true;
        }
    }
    return false;
}

void plan_launcher(JobPlan& plan) {
    using enum jobfile::Launcher;
    const auto [program, caller] = own_launcher_of(plan.spec);
    const bool is_single = asks_for_one_task(plan.options);
    const jobfile::Launcher fitting = is_among(program, jobfile::job_wide_launchers)       ? none
                                      : !program.empty() && may_share_a_node(plan.options) ? node
                                                                                           : srun;
    const jobfile::Launcher chosen = plan.spec.launcher.value_or(fitting);
    plan.launcher = is_single && plan.spec.launcher != srun ? none : chosen;
    plan.has_master = !is_single || plan.spec.launcher.value_or(srun) != srun;
    if (fitting == srun || is_single || plan.spec.launcher) return;
    plan.notes.push_back(fmt::format(
        "{} calls {}, so the entrypoint runs {}.", printable(caller), program,
        fitting == none ? "once, as with `launcher: none`" : "once on each node, as with `launcher: node`"));
}

// sbatch's form is [R][B]:SIGNAL[@SECONDS]. With B it goes to the batch shell, and otherwise to job steps.
void plan_signal(JobPlan& plan) {
    const auto given = plan.options.value("signal");
    if (!given) return;
    const auto halves = split(*given, ':', 2);
    std::string flags = halves.size() == 2 ? to_upper(halves.front()) : "";
    const bool is_for_shell = std::erase(flags, 'B') > 0;
    // A pack has that launcher whatever its cells run.
    const bool has_own_steps = (plan.spec.launcher == jobfile::Launcher::none && plan.spec.pack == 1) ||
                               own_launcher_of(plan.spec).program == "srun";
    if (plan.launcher == jobfile::Launcher::none && (is_for_shell || !has_own_steps)) {
        plan.relayed_signal = {to_upper(split(halves.back(), '@').front()), is_for_shell};
        flags += 'B';
    }
    plan.options.set({"signal", flags + (flags.empty() ? "" : ":") + std::string(halves.back())});
}

std::int64_t count_gpus(const slurm::Options& options) {
    return slurm::amount_of(slurm::demand_of(options).in_all, slurm::any_gpu);
}

}  // namespace jsub::plan
