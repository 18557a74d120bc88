#include "jsub/slurm/nodes.hpp"

#include "jsub/slurm/reports.hpp"

namespace jsub::slurm {
namespace {

const Strings node_columns = {"NodeList", "PartitionName", "StateLong", "CPUsState", "Memory",
                              "AllocMem", "Gres",          "GresUsed",  "Features",  "Reason"};

// A last `*` means not responding, and `$` maintenance. A node that only saves power is woken for a job.
bool state_takes_jobs(std::string_view state) {
    const auto has = [&](const char* word) { return contains(state, word); };
    const auto unusable = {"*", "$", "^", "drain", "down", "fail", "maint", "reserved", "reboot"};
    return std::ranges::any_of(std::initializer_list<const char*>{"idle", "mixed", "alloc", "completing", "planned"},
                               has) &&
           std::ranges::none_of(unusable, has);
}

Capacity capacity_of(std::int64_t total, std::int64_t used, bool is_usable) {
    used = std::min(used, total);
    return {total, used, is_usable ? total - used : 0};
}

Node read_node(const std::vector<std::string_view>& fields) {
    Node node;
    node.name = fields[0];
    node.state = fields[2];
    node.takes_jobs = state_takes_jobs(node.state);
    node.reason = fields[9] == "none" ? "" : fields[9];
    node.features = parse_list(fields[8]);
    const auto cpus = split(fields[3], '/');
    node.cpus =
        capacity_of(parse_number(cpus.back()).value_or(0), parse_number(cpus.front()).value_or(0), node.takes_jobs);
    node.memory =
        capacity_of(parse_number(fields[4]).value_or(0), parse_number(fields[5]).value_or(0), node.takes_jobs);

    Gpus used = parse_gpus(fields[7]);
    for (const auto& [type, total] : parse_gpus(fields[6])) {
        // Some releases name no type for the GPUs in use.
        const std::int64_t of_type = type.empty() ? 0 : used[type];
        const std::int64_t untyped = std::clamp<std::int64_t>(total - of_type, 0, used[""]);
        used[""] -= untyped;
        if (total > 0) node.gpus[type] = capacity_of(total, of_type + untyped, node.takes_jobs);
    }
    return node;
}

}  // namespace

Capacity& Capacity::operator+=(const Capacity& other) {
    total += other.total;
    used += other.used;
    free += other.free;
    return *this;
}

std::string node_format() {
    return format_columns(node_columns);
}

std::vector<Node> parse_nodes(std::string_view output) {
    std::vector<Node> nodes;
    std::map<std::string_view, size_t> places;
    for (const auto& fields : parse_columns(output, node_columns.size())) {
        const auto [place, is_new] = places.try_emplace(fields[0], nodes.size());
        if (is_new) nodes.push_back(read_node(fields));
        if (!fields[1].empty()) nodes[place->second].partitions.emplace_back(fields[1]);
    }
    // sinfo's order varies from one call to the next.
    for (Node& node : nodes) std::ranges::sort(node.partitions);
    return nodes;
}

}  // namespace jsub::slurm
