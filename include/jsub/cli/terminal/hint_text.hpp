#pragma once

#include <string>
#include <string_view>

namespace jsub::cli {

/// Adds `-C CLUSTER` to each jsub command in `text`, so that it does the right thing when typed as printed.
/// A command follows a backtick or `&&`.
std::string with_cluster_option(std::string_view text, const std::string& cluster);

}  // namespace jsub::cli
