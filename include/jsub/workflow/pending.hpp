#pragma once

#include <optional>
#include <string>

#include "jsub/workflow/cluster.hpp"

namespace jsub::workflow {

/// A name for a new run, which sorts by time.
std::string new_token();

/// A note on the laptop that a submit is under way. If the submit never learns its outcome, the note outlives it.
class PendingSubmit {
public:
    PendingSubmit(const Cluster& cluster, const std::string& token, const std::string& project);

    /// The outcome is known.
    void settle();

private:
    fs::path path_;
    Fd lock_;
};

/// Finds the job, as `ID` or `ID;CLUSTER`, of a submit that broke off. If there is none, none can start later.
std::optional<std::string> look_up_submit(Cluster& cluster, const std::string& token, const std::string& project);

/// Tells the user what became of earlier submits that broke off. Makes no call if there were none.
void report_pending_submits(Cluster& cluster);

}  // namespace jsub::workflow
