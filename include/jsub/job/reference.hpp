#pragma once

#include <string>
#include <string_view>

namespace jsub::job {

/// A job as users write it: `812`, `812_3`, or with its cluster, `lab:812`.
struct JobReference {
    /// Empty if none was given.
    std::string cluster;
    std::string id;
};

/// Throws a usage Error unless the text has that form.
JobReference parse_job_reference(std::string_view text);

}  // namespace jsub::job
