#pragma once

#include "jsub/cli/command.hpp"
#include "jsub/workflow/why.hpp"

namespace jsub::cli {

/// Why the job waits or has failed, in lines for a person. Empty if it does neither.
std::string format_explanation(const workflow::Explanation& explanation, const Stream& stream);

/// `explain_job`, with a command that names the cluster where that is needed.
workflow::Explanation explain(const Context& context, workflow::Cluster& cluster, const Strings& ids);

/// After a job whose log the user has seen has failed: says why on stderr, if jsub can tell.
void note_diagnosis(Context& context, workflow::Cluster& cluster, const workflow::Job& job);

}  // namespace jsub::cli
