#pragma once

#include "jsub/backend/submission.hpp"

namespace jsub::ops {

/// What a submit does after a try.
enum class Step {
    finish,
    /// Sends the same run again, which that try has not claimed.
    repeat,
    /// Tries again as a new run, since that one may be closed for good. So do the steps below, after their own work.
    start_over,
    resend_archives,
    build,
    supply_dataset
};

/// The state machine of one submit. It only decides, and so needs no cluster.
class Retries {
public:
    /// A frozen project has no files to send again.
    Retries(size_t datasets, bool is_frozen);

    /// Throws if the submit has failed. A lost reply must first have been found to have queued no job.
    Step after(const backend::SubmitOutcome& outcome);

private:
    [[nodiscard]] Step choose(const backend::SubmitOutcome& outcome) const;

    size_t tries_ = 0;
    size_t most_tries_;
    bool is_frozen_;
};

}  // namespace jsub::ops
