#include "jsub/backend/google/order.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/backend.hpp"
#include "jsub/environment/image.hpp"
#include "jsub/jobfile/hub_address.hpp"
#include "jsub/plan/fitting.hpp"
#include "jsub/plan/launcher.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/embedded.hpp"
#include "jsub/util/url.hpp"

namespace jsub::backend::google {
namespace {

constexpr std::chrono::hours usual_time_limit{12};
// Batch allows no more.
constexpr std::chrono::days longest_run{14};
constexpr int most_retries = 10;
constexpr size_t most_tasks = 100'000;
constexpr size_t most_parallel_tasks = 5000;

// The VM's program ends with 75 to be started again. The others are Batch's, for a VM that is preempted or lost.
const std::vector<int> retried_statuses = {75, 50001, 50002, 50003, 50004, 50006};

void check_can_run_on_vm(const jobfile::JobSpec& spec, const config::Profile& profile) {
    const jobfile::Environment& wanted = spec.environment;
    const auto refuse = [&](const std::string& action, const std::string& hint) {
        throw plan::unable_to(action, profile, capabilities(), hint);
    };
    if (!wanted.venv.empty() || contains(wanted.name, "/"))
        refuse("use an environment that jsub has not built",
               "List its packages under `dependencies`, or use uv or pixi.");
    if (!spec.modules.empty()) refuse("load modules", "List what it needs under `environment`.");
    const bool is_other_image = wanted.container.ends_with(".sif") ||
                                environment::is_image_on_cluster(wanted.container) ||
                                (is_url(wanted.container) && !wanted.container.starts_with("docker://"));
    if (is_other_image) refuse("run an image of Apptainer's", "Give a docker:// image, or a recipe.");
    if (!wanted.container.empty() && spec.resume)
        refuse("have `resume` in a container",
               "Leave it out. After a preemption the job still starts again, with its files.");
    if (spec.shares_workdir) refuse("share a work folder", "Remove `workdir: shared`.");
    if (std::ranges::any_of(spec.datasets, jobfile::is_hub_address, &jobfile::Dataset::url))
        refuse("have a dataset from the Hugging Face hub", "Let the program fetch it, or use `jsub upload`.");
}

std::chrono::seconds time_beside_job(const plan::JobPlan& plan) {
    return (plan.spec.datasets.empty() ? time_to_fetch : time_to_fetch_datasets) + time_to_store;
}

}  // namespace

void complete_plan(plan::JobPlan& plan, const config::Profile& profile) {
    check_can_run_on_vm(plan.spec, profile);
    if (!plan.options.has("time")) {
        plan.options.set({"time", slurm::format_duration(usual_time_limit)});
        plan.notes.push_back(
            fmt::format("The job sets no `time`, so it gets {}.", slurm::duration_in_words(usual_time_limit)));
    }
    const std::chrono::seconds longest = longest_run - time_beside_job(plan);
    if (time_limit_of(plan).count() == 0 || time_limit_of(plan) > longest)
        throw plan::unable_to("run for over " + slurm::duration_in_words(longest), profile, capabilities(),
                              "Give a shorter `time`.");
    // The job sees only the GPUs that it has asked for.
    if (const Machine machine = choose_machine(plan.options); machine.gpus > 0 && plan::count_gpus(plan.options) == 0)
        plan.options.set({"gpus", std::to_string(machine.gpus)});
}

std::chrono::seconds time_limit_of(const plan::JobPlan& plan) {
    return slurm::parse_time_limit(plan.options.value("time").value_or("")).value_or(std::chrono::seconds(0));
}

std::vector<slurm::TaskIndex> array_tasks_of(const plan::JobPlan& plan) {
    return slurm::parse_task_ranges(plan.options.value("array").value_or("0"))
        .value_or(std::vector<slurm::TaskIndex>{0});
}

Order order_for(const plan::JobPlan& plan) {
    const std::string array = plan.options.value("array").value_or("");
    const size_t tasks = array_tasks_of(plan).size();
    if (tasks > most_tasks)
        throw Error(Fault::usage, fmt::format("Batch takes at most {} tasks in a job", most_tasks),
                    "Use --pack, or split the sweep.");
    for (const std::string& log : plan::log_paths(plan)) {
        if (log != "/dev/null" && !log.starts_with(config::buckets_folder))
            throw Error(Fault::usage, printable(fmt::format("the log {} would be lost with the VM", log)),
                        "Give it a plain file name.");
    }
    const size_t throttle = contains(array, "%") ? parse_number<size_t>(split(array, '%').back()).value_or(0) : 0;
    return {.machine = choose_machine(plan.options),
            .limit = time_limit_of(plan) + time_beside_job(plan),
            .retries = plan.options.has("no-requeue") ? 0 : most_retries,
            .tasks = tasks,
            .parallel = std::min({throttle, tasks, most_parallel_tasks}),
            .needs_docker = !plan.spec.environment.container.empty()};
}

std::string describe_order(const Order& order) {
    std::string text = describe_machines(order.machine, order.tasks);
    const size_t at_once = order.parallel != 0 ? order.parallel : order.tasks;
    if (at_once < order.tasks) text += fmt::format(", {} at a time", at_once);
    text += fmt::format(", {}for at most {}", order.tasks > 1 ? "each " : "", slurm::duration_in_words(order.limit));
    if (order.retries > 0)
        text += fmt::format(", and again up to {} times if it is {} or resumes", order.retries,
                            order.machine.is_spot ? "preempted" : "lost");
    const auto in_a_row = static_cast<std::int64_t>((order.tasks + at_once - 1) / at_once) + order.retries;
    return order.limit * in_a_row > longest_run ? text + ". Batch ends all of it after 14 days" : text;
}

Json batch_job_for(const Order& order, const config::Profile& profile) {
    const Machine& machine = order.machine;
    Json runnables = Json::array();
    // Batch sets up Docker, and its use of GPUs, only for a job that has a container of its own.
    if (order.needs_docker)
        runnables.push_back(
            {{"container", {{"imageUri", "busybox"}, {"entrypoint", "true"}}}, {"ignoreExitStatus", true}});
    runnables.push_back({{"script", {{"text", embedded("vm")}}}});
    Json variables = {{"JSUB_VM_RUN", order.run}};
    if (!order.id.empty()) variables["JSUB_VM_ID"] = order.id;
    if (!order.secret.empty()) variables["JSUB_VM_SECRET"] = order.secret;
    Json task = {{"runnables", runnables},
                 {"environment", {{"variables", variables}}},
                 {"computeResource",
                  {{"cpuMilli", std::to_string(std::max<std::int64_t>(machine.cpus, 1) * 1000)},
                   {"memoryMib", std::to_string(std::max<std::int64_t>(machine.memory_mib, 512))}}},
                 {"maxRunDuration", fmt::format("{}s", order.limit.count())},
                 {"maxRetryCount", order.retries}};
    if (order.retries > 0)
        task["lifecyclePolicies"].push_back(
            {{"action", "RETRY_TASK"}, {"actionCondition", {{"exitCodes", retried_statuses}}}});

    Json group = {{"taskSpec", task}, {"taskCount", std::to_string(order.tasks)}, {"taskCountPerNode", "1"}};
    if (order.parallel != 0) group["parallelism"] = std::to_string(order.parallel);
    if (order.parallel == 1) group["schedulingPolicy"] = "IN_ORDER";

    Json policy = {{"machineType", machine.type},
                   {"provisioningModel", machine.is_spot ? "SPOT" : "STANDARD"},
                   {"bootDisk", {{"image", machine.image}, {"sizeGb", std::to_string(machine.disk_gib)}}}};
    // The fourth generation, such as N4 and C4, takes no other kind of disk.
    if (machine.type.find('4') == 1) policy["bootDisk"]["type"] = "hyperdisk-balanced";
    if (!machine.accelerator.empty())
        policy["accelerators"].push_back({{"type", machine.accelerator}, {"count", std::to_string(machine.gpus)}});
    const Json instances =
        Json::array({Json{{"policy", policy}, {"installGpuDrivers", machine.gpus > 0}, {"blockProjectSshKeys", true}}});
    return {{"taskGroups", Json::array({group})},
            {"allocationPolicy",
             {{"instances", instances}, {"location", {{"allowedLocations", Strings{"regions/" + profile.region}}}}}},
            {"labels", {{"jsub", order.id.empty() ? "build" : to_lower(order.id)}}}};
}

}  // namespace jsub::backend::google
