#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/commands/command.hpp"
#include "jsub/job/job.hpp"
#include "jsub/ops/jobs/why.hpp"
#include "jsub/util/text.hpp"

namespace jsub::cli {

/// Why the job waits or has failed, in lines for a person. Empty if it does neither.
std::string format_explanation(const ops::Explanation& explanation, const Stream& stream);

/// `explain_job`, with a command that names the cluster where that is needed.
ops::Explanation explain(const Context& context, backend::Cluster& cluster, const Strings& ids);

/// After a job whose log the user has seen has failed: says why on stderr, if jsub can tell.
void note_diagnosis(Context& context, backend::Cluster& cluster, const job::Job& job);

}  // namespace jsub::cli
