#pragma once

#include "jsub/backend/snapshot_upload.hpp"
#include "jsub/backend/status.hpp"
#include "jsub/job/job.hpp"
#include "jsub/project/project.hpp"
#include "jsub/transport/hub.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

/// What a run was made of.
struct StoredRun {
    /// As in `SubmitRequest`. Empty if the run has been removed.
    std::string source;
    project::Frozen frozen;
    /// What the scheduler was told.
    std::vector<slurm::Option> options = {};
};

struct LogQuery {
    Strings paths;
    /// How much of each has been read before.
    std::vector<std::uint64_t> offsets;
    /// How long to go on passing new bytes.
    std::chrono::seconds duration{};
    /// If given, the call ends as soon as one of its runs has written a record since.
    const Status* until_changed = nullptr;
    /// If set, the call lasts this many durations. After each it asks the scheduler, and ends if that lists the runs
    /// otherwise than it did for `until_changed`.
    int queue_checks = 0;
};

/// Gets the bytes of a log that exists, perhaps none. With `from_start`, the log has been cut, and they start anew.
using LogPieceSink = std::function<void(size_t index, bool from_start, std::string_view bytes)>;

/// A file that a job has made or changed.
struct ResultFile {
    std::uint64_t size = 0;
    std::int64_t modified = 0;
    /// The work folder of the run that has it.
    std::string workdir = {};
    /// The job's snapshot has a file of this name.
    bool was_sent = false;
};

/// By path in a work folder.
using ResultFiles = std::map<std::string, ResultFile>;

struct JobResults {
    /// By the cell's folder, which is empty for a job with one work folder.
    std::map<std::string, ResultFiles> cells;
    /// What could not be read, in lines.
    std::string unreadable;
};

/// Files of one commit on the Hugging Face hub.
struct HubFiles {
    const transport::HubRepository& repository;
    std::string commit;
    std::vector<transport::HubFile> files;
};

struct CleanReport {
    /// By kind: `source`, `packs`, `environments`, `runs` and `leftovers`.
    std::map<std::string, Amount> amounts;
    /// The runs that stay: since a live job comes after them, or since they could not be removed.
    Strings spared;
    Strings not_removed;
    /// What could not be removed, and why.
    Strings failures;
    /// The bytes that each run takes, by its token. They are measured only without `apply`.
    std::map<std::string, std::uint64_t> sizes = {};
};

/// Keeps what runs are made of, and what they leave: snapshots, records, logs, results and datasets.
class Store {
public:
    virtual ~Store() = default;

    virtual StoredRun read_run(const std::string& token) = 0;

    /// Writes archives of snapshots into `folder`, each under its name.
    virtual void fetch_archives(const Strings& names, const fs::path& folder) = 0;

    /// Stores such an archive, which another cluster had.
    virtual void add_archive(const fs::path& file) = 0;

    /// Passes on the last lines of each log that exists, and returns for each how much of it that was the end of.
    virtual std::vector<std::uint64_t> read_log_ends(const Strings& paths, size_t lines, const LogPieceSink& sink) = 0;
    /// A log that cannot be read is an error, and one that does not exist yet is none.
    /// Returns true if it has made all of its `queue_checks`, and nothing has changed.
    virtual bool read_logs(const LogQuery& query, const LogPieceSink& sink) = 0;

    /// What the job's tasks have made or changed. In doubt, a file counts as changed.
    virtual JobResults list_results(const job::Job& job) = 0;

    /// Those of the paths that the job's work folder has, also if they are as they were sent.
    virtual ResultFiles find_work_files(const job::Job& job, const Strings& paths) = 0;

    /// Where a dataset from a URL lies, or will.
    [[nodiscard]] virtual std::string dataset_path(const std::string& key) const = 0;
    virtual bool has_dataset(const std::string& key) = 0;

    /// Makes a file of this machine that dataset: under `name`, or unpacked if there is none.
    virtual void add_dataset(const std::string& key, const fs::path& file, const std::optional<std::string>& name) = 0;

    /// Stores these files once their checksums hold, and goes on from an earlier try. They lie in a folder that is
    /// named by the key's first 16 digits, since `load_dataset` takes folders of one name for one dataset.
    virtual void add_hub_dataset(const std::string& key, const HubFiles& wanted) = 0;

    /// Removes these paths in `job.workdir`, and the work folders there of the ended tasks in `cells`, which has every
    /// attempt that has used them. Without `apply` it only
    /// measures. Throws if a live job reads them.
    virtual Amount remove_results(const job::Job& job, const std::vector<job::Job>& cells, const Strings& paths,
                                  bool apply) = 0;
    /// Frees the unchanged source of the runs in `trim`, all of those in `remove`, and what no run needs then.
    /// Without `apply` it only measures. It never takes what a live job needs.
    virtual CleanReport clean(const Strings& trim, const Strings& remove, bool apply) = 0;
};

}  // namespace jsub::backend
