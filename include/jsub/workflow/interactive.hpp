#pragma once

#include "jsub/workflow/project.hpp"
#include "jsub/workflow/status.hpp"
#include "jsub/workflow/submit.hpp"

namespace jsub::workflow {

/// One task of a live job, as the scripts that reach into it need to know it.
struct LiveTask {
    /// As the user knows it.
    std::string id;
    std::string slurm_id;
    std::string slurm_cluster;
    std::string token;
    std::string cell = {};
    /// The job exists only for this command, and ends with it.
    bool is_owned = false;

    [[nodiscard]] remote::Request request(const Strings& scripts) const;
};

LiveTask live_task_of(const Submitted& job);

/// Throws unless the id, or the latest job, is one task that jsub submitted and that has not ended.
LiveTask find_live_task(Cluster& cluster, const Strings& ids);

/// The folder's project, or an empty one if it has no job file, as one job that is never queued again.
/// Nothing is sent from a home folder.
Project load_interactive_project(const fs::path& path);

/// Waits until the task can be entered, and says why it waits. Returns nothing if it ends first.
std::optional<remote::Reply> await_task(Cluster& cluster, const LiveTask& task, bool wants_jupyter = false);

struct Visit {
    /// None for a shell.
    Strings command;
    bool on_terminal = false;
    bool with_x11 = false;
    /// For a job that was queued for this visit, whose command then runs as its entrypoint would.
    std::optional<script::JobPlan> plan = {};
    fs::path project = {};
};

/// Runs a shell or command in a task that is ready, on this process's own streams, and returns its status.
/// A job that was only staged, for X11, gets its allocation now.
int visit_task(Cluster& cluster, const LiveTask& task, const Visit& visit);

}  // namespace jsub::workflow
