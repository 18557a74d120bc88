#include "jsub/slurm/demand.hpp"

#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/reports.hpp"

namespace jsub::slurm {
namespace {

// Far above any cluster, and low enough that products of counts cannot overflow.
constexpr std::int64_t largest_count = 1 << 24;

// Only `a&b` is sure to need each feature that it names.
Strings needed_features(std::string_view constraint) {
    if (constraint.find_first_of("|[]()*!") != std::string_view::npos) return {};
    return parse_list(replace_all(constraint, "&", ","));
}

// `2` or `a100:2`, as --gpus and its kin take it.
Resources gpus_in(const Options& options, std::string_view name) {
    const auto value = options.value(name);
    return value ? resources_of(parse_gpus("gpu:" + replace_all(*value, ",", ",gpu:"))) : Resources{};
}

void raise_to(Resources& resources, const Resources& least, std::int64_t times = 1) {
    for (const auto& [name, amount] : least) {
        if (amount > 0)
            resources[name] =
                std::max(resources[name], std::min(amount, largest_count << 8) * std::min(times, largest_count));
    }
}

std::chrono::seconds least_time(std::string_view minimum, std::string_view limit) {
    if (const auto time = parse_time_limit(minimum); time && time->count() != 0) return *time;
    const auto time = parse_time_limit(limit);
    return time && time->count() == 0 ? endless : time.value_or(std::chrono::seconds(0));
}

void count_resources(Demand& demand, const Options& options) {
    const auto count = [&](std::string_view name, std::int64_t otherwise) {
        const std::string value = options.value(name).value_or("");
        return std::min(parse_number(split(value, '-').front()).value_or(otherwise), largest_count);
    };
    const auto memory = [&](std::string_view name) {
        return Resources{{"mem", parse_memory(options.value(name).value_or("")).value_or(0)}};
    };
    // sbatch drops the nodes that would get no task.
    const std::int64_t nodes = std::min(count("nodes", 1), count("ntasks", largest_count));
    const std::int64_t tasks_on_each = options.has("ntasks") ? 1 : count("ntasks-per-node", 1);
    const std::int64_t tasks = count("ntasks", nodes * tasks_on_each);
    const std::int64_t cpus = count("cpus-per-task", 1);
    const bool shares_cpus = options.has("overcommit");

    raise_to(demand.per_node, {{"cpu", cpus}}, shares_cpus ? 1 : tasks_on_each);
    raise_to(demand.per_node, memory("mem"));
    raise_to(demand.per_node, memory("mem-per-cpu"), demand.per_node["cpu"]);
    raise_to(demand.per_node, resources_of(parse_gpus(options.value("gres").value_or(""))));
    raise_to(demand.per_node, gpus_in(options, "gpus-per-node"));
    raise_to(demand.per_node, gpus_in(options, "gpus-per-task"), tasks_on_each);

    raise_to(demand.in_all, demand.per_node, nodes);
    raise_to(demand.in_all, {{"node", nodes}});
    raise_to(demand.in_all, {{"cpu", cpus}}, shares_cpus ? 1 : tasks);
    raise_to(demand.in_all, memory("mem-per-cpu"), demand.in_all["cpu"]);
    raise_to(demand.in_all, gpus_in(options, "gpus"));
    raise_to(demand.in_all, gpus_in(options, "gpus-per-task"), tasks);
    raise_to(demand.in_all, memory("mem-per-gpu"), amount_of(demand.in_all, any_gpu));
    if (amount_of(demand.in_all, "mem") == 0) demand.in_all.erase("mem");
}

}  // namespace

Demand demand_of(const Options& options, const std::map<std::string, std::string>& variables) {
    const Strings overridden = options.overriding_variables();
    const auto text = [&](std::string_view name, const std::string& variable) {
        const bool is_from_site = variables.contains(variable) && !is_among(variable, overridden);
        return is_from_site ? variables.at(variable) : options.value(name).value_or("");
    };
    Demand demand;
    demand.partitions = parse_list(text("partition", "SBATCH_PARTITION"));
    demand.qos = text("qos", "SBATCH_QOS");
    demand.account = text("account", "SBATCH_ACCOUNT");
    demand.time = least_time(options.value("time-min").value_or(""), text("time", "SBATCH_TIMELIMIT"));
    demand.features = needed_features(text("constraint", "SBATCH_CONSTRAINT"));
    demand.may_spread = !is_digits(options.value("nodes").value_or(""));
    const auto is_about_gpus = [](const auto& entry) {
        return contains(entry.first, "GPU") || contains(entry.first, "GRES");
    };
    demand.may_get_gpus = options.has("exclusive") || options.has("gpus-per-socket") || options.has("tres-per-task") ||
                          options.has("ntasks-per-gpu") || std::ranges::any_of(variables, is_about_gpus);
    demand.has_own_rules =
        !text("reservation", "SBATCH_RESERVATION").empty() || !text("clusters", "SBATCH_CLUSTERS").empty();
    count_resources(demand, options);
    return demand;
}

Demand demand_of_queued(std::map<std::string, std::string> settings) {
    Demand demand;
    demand.partitions = parse_list(settings["Partition"]);
    demand.qos = settings["QOS"];
    demand.account = settings["Account"];
    demand.time = least_time(settings["TimeMin"], settings["TimeLimit"]);
    demand.in_all = parse_resources(settings.contains("ReqTRES") ? settings["ReqTRES"] : settings["TRES"]);
    demand.per_node = resources_of(parse_gpus(settings["TresPerNode"]));
    raise_to(demand.per_node, {{"cpu", parse_number(settings["CPUs/Task"]).value_or(0)},
                               {"mem", parse_memory(settings["MinMemoryNode"]).value_or(0)}});
    demand.features = needed_features(settings["Features"]);
    demand.may_spread = true;
    demand.may_get_gpus = settings["OverSubscribe"] == "NO";
    demand.has_own_rules = settings.contains("Reservation");
    return demand;
}

std::string describe_time(const Demand& demand) {
    return demand.time == endless ? "unlimited time" : duration_in_words(demand.time);
}

std::string describe_demand(const Demand& demand) {
    const bool has_typed_gpus =
        std::ranges::any_of(demand.in_all, [](const auto& entry) { return entry.first.starts_with(any_gpu + ':'); });
    Strings parts;
    for (const char* kind : {"node", "cpu", "mem", "gres/"}) {
        for (const auto& [name, amount] : demand.in_all) {
            if (name.starts_with(kind) && (name != any_gpu || !has_typed_gpus))
                parts.push_back(describe_amount(name, amount));
        }
    }
    if (demand.time.count() != 0) parts.push_back(describe_time(demand));
    return join(parts, ", ");
}

}  // namespace jsub::slurm
