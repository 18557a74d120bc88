#pragma once

#include "jsub/backend/site.hpp"
#include "jsub/cli/terminal/terminal.hpp"

namespace jsub::cli {

/// Tables of the GPUs, partitions and QoS that there are, and perhaps of the nodes.
std::string format_inventory(const backend::Inventory& inventory, bool each_node, const Stream& stream);

}  // namespace jsub::cli
