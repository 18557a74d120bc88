#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/cli/views/inventory.hpp"
#include "jsub/cli/views/json.hpp"

namespace jsub::cli {
namespace {

struct NodesOptions {
    bool each_node = false;
};

int run_nodes(Context& context, const NodesOptions& options) {
    backend::Cluster cluster = context.open_cluster();
    const backend::Inventory inventory = cluster.site().inventory();
    const bool each_node = options.each_node || !cluster.capabilities().has_compute_nodes;
    Terminal& terminal = context.terminal;
    terminal.print(context.json ? inventory_json(inventory) : format_inventory(inventory, each_node, terminal.out()));
    return 0;
}

}  // namespace

void add_nodes(CLI::App& app, Context& context) {
    auto [command, options] = add_command(app, context,
                                          {"nodes",
                                           "Watch",
                                           "Show free GPUs, partitions and your QoS; * marks a default",
                                           {"jsub nodes", "jsub nodes -l"}},
                                          run_nodes);
    command.add_flag("-l,--long", options.each_node, "Each node too");
}

}  // namespace jsub::cli
