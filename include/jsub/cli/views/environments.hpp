#pragma once

#include "jsub/backend/environments.hpp"
#include "jsub/cli/terminal/terminal.hpp"

namespace jsub::cli {

std::string environments_table(const std::vector<backend::EnvironmentEntry>& entries, const Stream& stream);
std::string packages_table(const std::vector<backend::Package>& packages, const Stream& stream);

}  // namespace jsub::cli
