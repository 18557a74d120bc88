#pragma once

#include "jsub/cli/terminal/terminal.hpp"
#include "jsub/ops/setup/site.hpp"

namespace jsub::cli {

Json inventory_json(const ops::Inventory& inventory);

}  // namespace jsub::cli
