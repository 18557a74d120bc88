#pragma once

#include <string>

namespace jsub::plan {

/// The command with each stage wrapped whose reader may stop early. Under pipefail, a pipeline then fails if any part
/// does, unless that part only lost its reader. A command that looks at those statuses itself stays as it is.
std::string forgiving_sigpipe(const std::string& command);

}  // namespace jsub::plan
