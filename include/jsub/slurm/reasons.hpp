#pragma once

#include <string>
#include <string_view>

namespace jsub::slurm {

/// When a waiting job will start: by itself, only if someone acts, or not at all.
enum class Outlook { later, blocked, never };

struct WaitReason {
    Outlook outlook = Outlook::later;
    /// "it is next in line, and waits for nodes to be free"
    std::string words;
    /// A command that helps, with `{id}` for the job's id.
    std::string command;
};

/// What squeue's reason means.
WaitReason explain_reason(std::string_view reason);

}  // namespace jsub::slurm
