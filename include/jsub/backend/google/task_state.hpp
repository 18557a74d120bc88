#pragma once

#include "jsub/backend/google/batch.hpp"
#include "jsub/diagnosis/failure.hpp"
#include "jsub/job/job.hpp"

namespace jsub::backend::google {

/// All that is known of one task of a Batch job.
struct TaskEvidence {
    std::optional<job::TaskRecord> record;
    /// Null if Batch has not answered.
    const BatchJob* job = nullptr;
    const BatchTask* task = nullptr;
    /// When `jsub cancel` was run for it.
    std::optional<std::int64_t> cancelled = {};
};

/// Believes a last record first: after a retry that went well, Batch's last event may still be the preemption.
job::Task judge_task(const TaskEvidence& evidence);

/// What the reasons that `judge_task` gives mean for this job.
std::map<std::string, diagnosis::Diagnosis> explain_reasons(const BatchJob& batch, const job::Job& job,
                                                            const config::Profile& profile);

}  // namespace jsub::backend::google
