#pragma once

#include "jsub/backend/cluster.hpp"
#include "jsub/ops/submit/submit.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/project/project.hpp"
#include "jsub/transport/request.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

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

    [[nodiscard]] transport::Request request(const Strings& scripts) const;
};

LiveTask live_task_of(const Submitted& job);

/// Throws unless the id, or the latest job, is one task that jsub submitted and that has not ended.
LiveTask find_live_task(backend::Cluster& cluster, const Strings& ids);

/// The folder's project, or an empty one if it has no job file, as one job that is never queued again.
/// Nothing is sent from a home folder.
project::Project load_interactive_project(const fs::path& path);

/// Waits until the task can be entered, and says why it waits. Returns nothing if it ends first.
std::optional<transport::Reply> await_task(backend::Cluster& cluster, const LiveTask& task, bool wants_jupyter = false);

struct SessionRequest {
    /// None for a shell.
    Strings command;
    bool on_terminal = false;
    bool with_x11 = false;
    /// For a job that was queued for this session, whose command then runs as its entrypoint would.
    std::optional<plan::JobPlan> plan = {};
    fs::path project = {};
};

/// Runs a shell or command in a task that is ready, on this process's own streams, and returns its status.
/// A job that was only staged, for X11, gets its allocation now.
int enter_task(backend::Cluster& cluster, const LiveTask& task, const SessionRequest& session);

}  // namespace jsub::ops
