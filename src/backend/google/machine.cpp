#include "jsub/backend/google/machine.hpp"

#include <fmt/format.h>

#include "jsub/slurm/demand.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"

namespace jsub::backend::google {
namespace {

constexpr std::int64_t usual_disk_gib = 100;
constexpr std::int64_t smallest_disk_gib = 30;

using Counts = std::initializer_list<std::int64_t>;

// Types such as n1-standard-4, with the memory of each CPU.
void add_series(std::vector<Machine>& machines, const std::string& name, std::int64_t mib, Counts counts) {
    for (const std::int64_t cpus : counts) machines.push_back({fmt::format("{}-{}", name, cpus), cpus, cpus * mib});
}

// Each pair is a number of GPUs, and the most CPUs that N1 may have beside them in any zone.
void add_n1(std::vector<Machine>& machines, const std::string& gpu,
            const std::map<std::int64_t, std::int64_t>& limits) {
    std::vector<Machine> types;
    add_series(types, "n1-standard", 3840, {4, 8, 16, 32, 64, 96});
    add_series(types, "n1-highmem", 6656, {4, 8, 16, 32, 64, 96});
    for (const auto& [gpus, most_cpus] : limits) {
        for (const Machine& type : types) {
            if (type.cpus <= most_cpus)
                machines.push_back({type.type, type.cpus, type.memory_mib, gpus, gpu, "nvidia-tesla-" + gpu});
        }
    }
}

// Types such as a2-highgpu-2g, with the CPUs and the memory of each GPU.
void add_by_gpus(std::vector<Machine>& machines, const std::string& name, const std::string& gpu, std::int64_t cpus,
                 std::int64_t gib, Counts counts) {
    for (const std::int64_t gpus : counts)
        machines.push_back({fmt::format("{}-{}g", name, gpus), cpus * gpus, gib * gpus * 1024, gpus, gpu});
}

std::vector<Machine> known_machines() {
    std::vector<Machine> machines;
    add_series(machines, "e2-standard", 4096, {2, 4, 8, 16, 32});
    add_series(machines, "e2-highmem", 8192, {2, 4, 8, 16});
    add_series(machines, "n2-standard", 4096, {48, 64, 80, 96, 128});
    add_series(machines, "n2-highmem", 8192, {32, 48, 64, 80, 96});
    add_n1(machines, "t4", {{1, 48}, {2, 48}, {4, 96}});
    add_n1(machines, "v100", {{1, 12}, {2, 24}, {4, 48}, {8, 96}});
    add_n1(machines, "p100", {{1, 16}, {2, 32}, {4, 64}});
    for (const auto& [cpus, gpus] :
         std::map<std::int64_t, std::int64_t>{{4, 1}, {8, 1}, {12, 1}, {16, 1}, {32, 1}, {24, 2}, {48, 4}, {96, 8}})
        machines.push_back({fmt::format("g2-standard-{}", cpus), cpus, cpus * 4096, gpus, "l4"});
    add_by_gpus(machines, "a2-highgpu", "a100", 12, 85, {1, 2, 4, 8});
    add_by_gpus(machines, "a2-megagpu", "a100", 6, 85, {16});
    add_by_gpus(machines, "a2-ultragpu", "a100-80gb", 12, 170, {1, 2, 4, 8});
    add_by_gpus(machines, "a3-highgpu", "h100", 26, 234, {1, 2, 4, 8});
    return machines;
}

std::string gpu_type_in(const slurm::Resources& wanted) {
    static const Strings types = {"t4", "v100", "p100", "l4", "a100", "a100-80gb", "h100"};
    Strings found;
    for (const auto& [name, count] : wanted) {
        if (name.starts_with(slurm::any_gpu + ':'))
            found.push_back(replace_all(to_lower(split(name, ':', 2).back()), "_", "-"));
    }
    if (found.empty()) return "";
    if (found.size() == 1 && is_among(found.front(), types)) return found.front();
    throw Error(Fault::usage, printable(fmt::format("jsub knows no VM with {} GPUs", join(found, " and "))),
                fmt::format("The types are {}. For another, give `machine-type`, and a `gres` with no type.",
                            join(types, ", ")));
}

// The least that a VM must have.
Machine wanted_by(const slurm::Options& options) {
    const slurm::Resources wanted = slurm::demand_of(options).in_all;
    Machine least{options.value("machine-type").value_or(""), slurm::amount_of(wanted, "cpu"),
                  slurm::amount_of(wanted, "mem"), slurm::amount_of(wanted, slurm::any_gpu), gpu_type_in(wanted)};
    least.cpus = std::max(
        least.cpus, least.gpus * parse_number<std::uint16_t>(options.value("cpus-per-gpu").value_or("")).value_or(0));
    for (const char* name : {"mem", "mem-per-cpu", "mem-per-gpu"}) {
        if (const auto value = options.value(name); value && !slurm::parse_memory(*value))
            throw Error(Fault::usage, printable(fmt::format("`{}` cannot be '{}'", name, *value)),
                        "Give a size such as 32G.");
    }
    return least;
}

// Google lets an A3 with fewer than eight GPUs be only a spot VM.
bool fits(const Machine& machine, const Machine& least, bool is_spot) {
    const std::string gpu_type = least.gpu_type.empty() && least.gpus > 0 && least.type.empty() ? "t4" : least.gpu_type;
    const bool has_gpus = gpu_type.empty() ? !least.type.empty() || machine.gpus == 0 : machine.gpu_type == gpu_type;
    return has_gpus && machine.gpus >= least.gpus && machine.cpus >= least.cpus &&
           machine.memory_mib >= least.memory_mib && (is_spot || machine.gpu_type != "h100" || machine.gpus == 8);
}

Machine unknown_machine(const Machine& least) {
    const bool includes_gpus = least.type.starts_with('a') || least.type.starts_with('g');
    if (includes_gpus && least.gpus == 0)
        throw Error(Fault::usage, printable("jsub does not know how many GPUs " + least.type + " has"),
                    "Add `-s gres=gpu:NUMBER`.");
    if (least.gpus == 0 || includes_gpus) return {least.type, 0, 0, least.gpus, least.gpu_type};
    const std::string gpu = least.gpu_type.empty() ? "t4" : least.gpu_type;
    if (!least.type.starts_with("n1-") || !is_among(gpu, Strings{"t4", "v100", "p100"}))
        throw Error(Fault::usage, printable(fmt::format("{} cannot have {} GPUs", least.type, gpu)),
                    "Leave out `machine-type`, and jsub chooses one that can.");
    return {least.type, 0, 0, least.gpus, gpu, "nvidia-tesla-" + gpu};
}

Machine smallest_machine(const slurm::Options& options) {
    const Machine least = wanted_by(options);
    std::vector<Machine> machines = known_machines();
    if (!least.type.empty()) {
        std::erase_if(machines, [&](const Machine& machine) {
            return machine.type != least.type ||
                   (machine.accelerator.empty() ? machine.gpus == 0 && least.gpus > 0 : least.gpus == 0);
        });
        if (machines.empty()) return unknown_machine(least);
    }
    std::erase_if(machines, [&](const Machine& machine) { return !fits(machine, least, options.has("spot")); });
    if (machines.empty()) {
        slurm::Demand demand = slurm::demand_of(options);
        demand.time = {};
        demand.in_all.erase("node");
        throw Error(Fault::usage,
                    printable(fmt::format("{} {}", least.type.empty() ? "jsub knows no VM with" : least.type + " lacks",
                                          slurm::describe_demand(demand))),
                    "Ask for less, or give another `machine-type`.");
    }
    // A CPU costs about as much as 7.5 GiB.
    Machine best = std::ranges::min(machines, {}, [](const Machine& machine) {
        return std::pair(machine.gpus, machine.cpus * 7680 + machine.memory_mib);
    });
    if (best.gpu_type == "h100" && least.gpus <= 4 && least.type.empty() && !options.has("spot"))
        throw Error(Fault::usage, "Google rents fewer than eight h100 GPUs only as a spot VM",
                    "Add `-s spot`, or ask for eight.");
    return best;
}

}  // namespace

Machine choose_machine(const slurm::Options& options) {
    Machine machine = smallest_machine(options);
    machine.is_spot = options.has("spot");
    machine.image = options.value("image").value_or("batch-debian");
    const std::string disk = options.value("disk").value_or(std::to_string(usual_disk_gib));
    machine.disk_gib = static_cast<std::int64_t>(parse_size(is_digits(disk) ? disk + 'G' : disk).value_or(0) >> 30);
    if (machine.disk_gib < smallest_disk_gib)
        throw Error(Fault::usage, printable(fmt::format("`disk` cannot be '{}'", disk)),
                    fmt::format("Give a size of {}G or more.", smallest_disk_gib));
    return machine;
}

std::string describe_machines(const Machine& machine, size_t count) {
    const std::string gpus =
        machine.gpus == 0 ? "" : " with " + count_of(machine.gpus, trim(machine.gpu_type + " GPU"));
    return fmt::format("{} of the type {}{}", count_of(count, machine.is_spot ? "spot VM" : "VM"), machine.type, gpus);
}

}  // namespace jsub::backend::google
