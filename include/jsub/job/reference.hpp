#pragma once

#include "jsub/slurm/ids.hpp"
#include "jsub/util/text.hpp"

namespace jsub::job {

/// A job, or some of its tasks, on one cluster: `812`, `812_3` or `812_[1-5]`. `p812` is the whole pipeline of a job.
class Id {
public:
    /// Throws a usage Error unless the text has such a form.
    explicit Id(std::string_view text);

    [[nodiscard]] const std::string& text() const { return text_; }
    [[nodiscard]] const slurm::JobId& parts() const { return parts_; }
    [[nodiscard]] bool is_pipeline() const { return text_.starts_with('p'); }

private:
    std::string text_;
    slurm::JobId parts_;
};

using Ids = std::vector<Id>;

Ids parse_ids(const Strings& texts);

/// A job as users write it: an id, perhaps after its cluster, as in `lab:812`.
struct JobReference {
    /// Empty if none was given.
    std::string cluster;
    Id id;
};

/// Throws a usage Error unless the text has that form.
JobReference parse_job_reference(std::string_view text);

bool is_job_reference(std::string_view text);

}  // namespace jsub::job
