#include "jsub/cli/views/inventory.hpp"

#include <fmt/format.h>

#include "jsub/cli/terminal/charts.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/slurm/duration.hpp"
#include "jsub/slurm/pools.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

using enum Column::Kind;

Cell free_of_total(const slurm::Capacity& capacity) {
    return {capacity.total == 0 ? "-" : fmt::format("{}/{}", capacity.free, capacity.total)};
}

std::string limit_in_words(std::chrono::seconds limit) {
    return limit.count() == 0 ? "none" : slurm::duration_in_words(limit);
}

std::string gpu_table(const backend::Inventory& inventory, const Stream& stream) {
    std::vector<Row> rows;
    for (const auto& [type, pool] : slurm::pools_by_gpu_type(inventory.nodes)) {
        const slurm::Capacity& gpus = pool.gpus;
        const std::int64_t offline = gpus.total - gpus.used - gpus.free;
        rows.push_back({{type.empty() ? "gpu" : type},
                        {format_bar(static_cast<double>(gpus.free), static_cast<double>(gpus.total), 16),
                         gpus.free > 0 ? Style::green : Style::dim},
                        {std::to_string(gpus.free)},
                        {std::to_string(gpus.total)},
                        {offline > 0 ? std::to_string(offline) : "-", offline > 0 ? Style::red : Style::plain},
                        {join(pool.partitions, ",")},
                        {join(pool.features, ",")}});
    }
    if (rows.empty()) return "";
    return format_table({{"GPU", elastic},
                         {},
                         {"FREE", number},
                         {"TOTAL", number},
                         {"DOWN", number},
                         {"PARTITIONS", elastic},
                         {"FEATURES", elastic}},
                        rows, stream);
}

std::string partition_table(const backend::Inventory& inventory, const Stream& stream) {
    std::vector<Row> rows;
    for (const slurm::PartitionRules& partition : inventory.limits.partitions) {
        const slurm::Pool pool = slurm::pool_of_partition(inventory.nodes, partition.name);
        // sinfo has left out those that are hidden from this user.
        if (pool.nodes.total == 0) continue;
        const bool is_up = partition.state == "UP";
        rows.push_back({{partition.name + (partition.is_default ? "*" : "")},
                        is_up ? Cell{limit_in_words(partition.time)} : Cell{to_lower(partition.state), Style::red},
                        free_of_total(pool.nodes),
                        free_of_total(pool.cpus),
                        free_of_total(pool.gpus),
                        {join(pool.features, ",")}});
    }
    if (rows.empty()) return "";
    return format_table({{"PARTITION", elastic},
                         {"TIME LIMIT"},
                         {"IDLE NODES", number},
                         {"FREE CPUS", number},
                         {"FREE GPUS", number},
                         {"FEATURES", elastic}},
                        rows, stream);
}

Strings caps_in_words(const slurm::Qos& qos) {
    Strings lines;
    for (const auto& [resources, scope] : {std::pair{&qos.caps.per_job, "per job"},
                                           {&qos.caps.per_node, "per node"},
                                           {&qos.caps.per_user, "per user"},
                                           {&qos.caps.per_account, "per account"},
                                           {&qos.caps.in_group, "for everyone"},
                                           {&qos.caps.least, "at least"}}) {
        Strings amounts;
        for (const auto& [name, amount] : *resources) amounts.push_back(slurm::describe_amount(name, amount));
        if (resources == &qos.caps.per_user && qos.jobs_per_user)
            amounts.push_back(count_of(*qos.jobs_per_user, "running job"));
        if (!amounts.empty()) lines.push_back(join(amounts, ", ") + ' ' + scope);
    }
    return lines.empty() ? Strings{"none"} : lines;
}

std::string qos_table(const slurm::Limits& limits, const Stream& stream) {
    std::vector<Row> rows;
    for (const slurm::Qos* qos : limits.own_qos()) {
        Row row = {{qos->name + (limits.is_default(*qos) ? "*" : "")}, {limit_in_words(qos->caps.time)}};
        for (const std::string& line : caps_in_words(*qos)) {
            row.push_back({line});
            rows.push_back(std::exchange(row, {{}, {}}));
        }
    }
    return rows.empty() ? ""
                        : format_table({{"QOS", elastic}, {"TIME LIMIT"}, {"OTHER LIMITS", elastic}}, rows, stream);
}

std::string node_table(const backend::Inventory& inventory, const Stream& stream) {
    std::vector<Row> rows;
    for (const slurm::Node& node : inventory.nodes) {
        Strings gpus;
        for (const auto& [type, capacity] : node.gpus)
            gpus.emplace_back(trim(free_of_total(capacity).text + ' ' + type));
        if (gpus.empty()) gpus.emplace_back("-");
        Row row = {{node.name},
                   {node.state, !node.takes_jobs      ? Style::red
                                : node.cpus.used == 0 ? Style::green
                                                      : Style::plain},
                   free_of_total(node.cpus),
                   {fmt::format("{}/{}G", node.memory.free / 1024, node.memory.total / 1024)},
                   {},
                   {join(node.partitions, ",")},
                   node.reason.empty() ? Cell{join(node.features, ",")} : Cell{"(" + node.reason + ')', Style::red}};
        for (const std::string& line : gpus) {
            row[4] = {line};
            rows.push_back(std::exchange(row, Row(5)));
        }
    }
    return format_table({{"NODE", elastic},
                         {"STATE"},
                         {"FREE CPUS", number},
                         {"MEMORY", number},
                         {"GPUS", elastic},
                         {"PARTITIONS", elastic},
                         {"FEATURES (FAULT)", elastic}},
                        rows, stream);
}

}  // namespace

std::string format_inventory(const backend::Inventory& inventory, bool each_node, const Stream& stream) {
    Strings tables = {gpu_table(inventory, stream), partition_table(inventory, stream),
                      qos_table(inventory.limits, stream)};
    if (each_node) tables.push_back(node_table(inventory, stream));
    std::erase(tables, "");
    return join(tables, "\n");
}

}  // namespace jsub::cli
