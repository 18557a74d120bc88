#pragma once

#include <memory>

#include "jsub/job/record.hpp"
#include "jsub/plan/plan.hpp"
#include "jsub/snapshot/index.hpp"
#include "jsub/snapshot/origin.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// One task of a live job, which can be entered.
struct LiveTask {
    /// As the user knows it.
    std::string id;
    std::string slurm_id;
    std::string slurm_cluster;
    std::string token;
    std::string cell = {};
    /// The job exists only for this command, and ends with it.
    bool is_owned = false;
    job::Purpose purpose = job::Purpose::batch;
    /// The folder that it was sent from, and its own on the cluster.
    std::string project = {};
    std::string workdir = {};
    std::int64_t submitted = 0;
};

/// A task that can be entered.
struct ReadyTask {
    /// What its JupyterLab has written about itself, if that was waited for.
    std::string jupyter_server;
};

/// The texts of an sshd's private key, and of the one public key that it lets in.
struct SshKeys {
    std::string host_key;
    std::string user_key;
};

/// A shell or a command to run in a task.
struct SessionRequest {
    /// None for a shell.
    Strings command;
    bool on_terminal = false;
    bool with_x11 = false;
    /// Runs a program on the user's own streams, and returns its status. It is used with a terminal or with X11.
    std::function<int(const Command&)> attach;
    /// Otherwise the command reads from this descriptor, and writes to this sink.
    int input = -1;
    Sink output;
    /// For a job that was queued for this session, whose command then runs as its entrypoint would.
    std::optional<plan::JobPlan> plan = {};
    fs::path project = {};
    /// In place of a command, an sshd serves one connection on those streams.
    std::optional<SshKeys> ssh = {};
    /// Its sftp server starts in the home folder, and not in the job's.
    bool starts_sftp_at_home = false;
    /// One unique word, which names its file, and by which `interrupt` finds it.
    std::string name = {};
};

/// What has changed in a project since a running job got its files.
struct Edits {
    /// The job's snapshot, and what it becomes. The last layer of that has `archive`, unless that is empty.
    const snapshot::Index& before;
    const snapshot::Index& after;
    /// A file that is named by its hash, with exactly the new and changed files.
    fs::path archive;
    /// The files of `before` that the project no longer has.
    std::vector<snapshot::HashedFile> removed;
    /// Each as `./PATH`. Those that have gone come after the folders in them.
    Strings empty_folders;
    Strings gone_folders;
    /// The laptop's earlier copies of files that the job has made.
    std::vector<snapshot::HashedFile> results;
    snapshot::Origin origin;
    /// Files that were written with the bytes that they had. That is an edit too, if the job has others by now.
    std::vector<snapshot::HashedFile> rewritten = {};
};

/// Unless it is `applied`, the job's files are as they were.
struct SyncOutcome {
    enum class Kind { applied, refused, has_results, has_undone_edits, not_ready, other_snapshot } kind = Kind::applied;
    /// Why it was refused: files that were also changed in the job, and those of which the job runs an installed copy.
    Strings edited = {};
    Strings installed = {};
    /// Removed files that stay, since they were changed in the job.
    Strings kept = {};
    /// With `has_results`: new files that the job has too, byte for byte. They were fetched from it, and are not its
    /// code.
    Strings results = {};
    /// With `has_undone_edits`: rewritten files that the job has changed. They must go as edits.
    Strings undone = {};
};

/// What a tunnel tells its caller.
struct TunnelEvents {
    std::function<void()> on_ready;
    /// The node has refused its first connection.
    std::function<void()> on_refused;
};

/// Enters running jobs. A backend that cannot do so has none.
class Sessions {
public:
    virtual ~Sessions() = default;

    /// Says that this session will enter a job that is queued already. The calls before it then hide its round trips.
    virtual void expect(const SessionRequest& session) = 0;

    /// Waits until the task can be entered, and says why it waits. Returns nothing if it ends first.
    virtual std::optional<ReadyTask> await(const LiveTask& task, bool wants_jupyter) = 0;

    /// Runs the session in a task that is ready, and returns its status. A run that was only staged starts now.
    virtual int enter(const LiveTask& task, const SessionRequest& session) = 0;

    /// Sends SIGINT to a session with pipes. Returns false if that has not begun, or has ended.
    virtual bool interrupt(const LiveTask& task, const SessionRequest& session) = 0;

    /// Brings the edits into the task's work folder, all or none, and overwrites nothing that was changed there.
    virtual SyncOutcome sync(const LiveTask& task, const Edits& edits) = 0;

    /// Carries the listener's connections to a port on the task's first node, until the task or the link ends.
    /// Returns what went wrong, if it never got as far as the node.
    virtual std::optional<std::string> relay(const LiveTask& task, std::uint16_t port, const Fd& listener,
                                             const TunnelEvents& events) = 0;
};

}  // namespace jsub::backend
