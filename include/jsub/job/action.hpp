#pragma once

#include "jsub/job/job.hpp"
#include "jsub/util/text.hpp"

namespace jsub::job {

enum class Action { cancel, hold, release, requeue };

std::string verb_of(Action action);

/// Whether the action does anything to a task in this state.
bool applies_to(Action action, const Task& task);

/// The job as its scheduler must be told it. scontrol fails if an id covers a task that the action does not apply to.
Strings scheduler_ids(Action action, const Job& job);

}  // namespace jsub::job
