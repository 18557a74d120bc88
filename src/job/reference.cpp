#include "jsub/job/reference.hpp"

#include <fmt/format.h>

#include "jsub/slurm/ids.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"

namespace jsub::job {

JobReference parse_job_reference(std::string_view text) {
    // A range of tasks may have a colon too, as in 812_[0-8:2].
    const size_t colon = text.rfind(':', text.ends_with(']') ? text.rfind('[') : std::string_view::npos);
    const bool has_cluster = colon != std::string_view::npos && colon > 0;
    const std::string_view id = has_cluster ? text.substr(colon + 1) : text;
    if (slurm::parse_job_id(id)) return {std::string(text.substr(0, has_cluster ? colon : 0)), std::string(id)};
    throw Error(Fault::usage, fmt::format("'{}' is not a job id", printable(text)),
                "Ids look like 812, 812_3 or lab:812; `jsub ps` lists yours.");
}

}  // namespace jsub::job
