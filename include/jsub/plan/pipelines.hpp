#pragma once

#include "jsub/util/text.hpp"

namespace jsub::plan {

/// The items with subshells around parts of their pipelines, for two reasons.
/// - Under pipefail, a pipeline fails if any part does, unless that part only lost its reader. An item that looks at
///   those statuses itself gets the real ones.
/// - A filter such as `tee` ignores TERM and ends with its input, since a program that is saving may still write to it.
Strings with_guarded_pipelines(Strings items);

}  // namespace jsub::plan
