#include "jsub/ops/files/results.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/job/attempts.hpp"
#include "jsub/job/pipeline.hpp"
#include "jsub/ops/files/cell_table.hpp"
#include "jsub/ops/files/download_record.hpp"
#include "jsub/ops/files/former_results.hpp"
#include "jsub/ops/files/result_files.hpp"
#include "jsub/ops/files/results_folder.hpp"
#include "jsub/ops/jobs/frozen_code.hpp"
#include "jsub/ops/jobs/status.hpp"
#include "jsub/ops/jobs/whole_sweep.hpp"
#include "jsub/ops/submit/rerun.hpp"
#include "jsub/util/display.hpp"

namespace jsub::ops {
namespace {

struct ResultListing {
    /// All that was made, and what is to be fetched of it. Paths start with the cell's folder, if it has one.
    backend::ResultFiles made;
    backend::ResultFiles wanted;
    std::set<std::string> tool_folders;
    std::string unreadable;
    FormerResults former;
};

// Cells that share a folder may have written one file in several runs. The latest counts.
void add_results(backend::ResultFiles& all, const backend::ResultFiles& files, const std::string& cell) {
    for (const auto& [path, file] : files) {
        backend::ResultFile& known = all[cell.empty() ? path : fmt::format("{}/{}", cell, path)];
        if (known.workdir.empty() || file.modified >= known.modified) known = file;
    }
}

void list_results(backend::Cluster& cluster, const job::Job& job, const FileChoice& choice, ResultListing& listing) {
    backend::JobResults results = cluster.store().list_results(job);
    listing.unreadable += results.unreadable;
    for (auto& [cell, files] : results.cells) {
        add_results(listing.made, files, cell);
        backend::ResultFiles matching = files;
        keep_chosen(matching, choice);
        for (const std::string& folder : drop_tool_folders(files, choice.include)) {
            const auto first = matching.lower_bound(folder);
            if (first != matching.end() && first->first.starts_with(folder) && !folder.ends_with("__pycache__/"))
                listing.tool_folders.insert(folder);
        }
        keep_chosen(files, choice);
        add_results(listing.wanted, files, cell);
    }
}

// The part of `path`, with a last slash, up to its deepest folder that is a link in `destination`.
std::string linked_part(const fs::path& destination, const std::string& path) {
    std::error_code absent;
    for (fs::path part = fs::path(path).parent_path(); !part.empty(); part = part.parent_path()) {
        if (fs::is_symlink(destination / part, absent) && fs::is_directory(destination / part, absent))
            return part / "";
    }
    return "";
}

// Files go through a link to a folder. New releases of rsync refuse that, so each such folder is fetched apart.
void fetch_from(backend::Cluster& cluster, const job::Job& job, const ResultListing& listing, Transfer& transfer) {
    std::map<std::string, backend::ResultFiles> groups;
    backend::ResultFiles linked;
    for (const auto& [path, file] : listing.wanted) {
        if (file.workdir != job.workdir) continue;
        const std::string part = linked_part(transfer.destination, path);
        groups[part][path.substr(part.size())] = file;
        if (!part.empty()) linked[path] = file;
    }
    for (const auto& [part, group] : groups) {
        const fs::path folder = fs::canonical(fs::path(transfer.destination) / part);
        backend::Copy copy{folder, job.workdir + '/' + part, true};
        DownloadRecord record(folder);
        std::set<std::string> to_keep = record.own_files(group, job);
        Strings paths;
        for (const auto& [path, file] : group) {
            paths.push_back(path);
            // This may be the last copy of what the job had made.
            if (listing.former.present.contains(part + path)) to_keep.insert(path);
            copy.total_bytes += file.size;
        }
        const backend::Copied moved = cluster.files().download_some(copy, paths, to_keep);
        record.add(group, job.work_token);
        transfer.files += moved.files;
        transfer.bytes += moved.bytes;
    }
    // The next download looks for former results in this folder's record alone.
    if (!linked.empty()) DownloadRecord(transfer.destination).add(linked, job.work_token);
}

// What a failed attempt left must not pass for part of the cell's result. The cluster still has it.
void remove_superseded(const job::WholeSweep& whole, const backend::ResultFiles& made, Transfer& transfer) {
    const DownloadRecord record(transfer.destination);
    for (const job::Job& job : whole.jobs) {
        if (job.token == job.first_token || job.shares_workdir || job.continues()) continue;
        Strings others = whole.tokens;
        std::erase(others, job.token);
        for (const job::Task& task : job.tasks) {
            if (task.state != job::State::completed) continue;
            for (const std::string& path : record.untouched_from(others, fmt::format("{}/", task.index.value_or(0))))
                transfer.deleted += !made.contains(path) && fs::remove(fs::path(transfer.destination) / path) ? 1 : 0;
        }
    }
}

void note_what_is_left(const ResultListing& listing, const job::WholeSweep& whole, const backend::Events& events) {
    if (!listing.tool_folders.empty()) {
        events.note(fmt::format("Left on the cluster, as environments or caches: {}. `--include NAME` fetches one.",
                                printable(some_of({listing.tool_folders.begin(), listing.tool_folders.end()}))));
    }
    if (const std::set<std::string>& gone = listing.former.gone; !gone.empty())
        events.note(
            printable(fmt::format("No longer among the job's files, and kept here from an earlier download: {}.",
                                  some_of({gone.begin(), gone.end()}))));
    if (!whole.missing.empty())
        events.note(fmt::format("The cells {} of this sweep have been removed from the cluster.",
                                slurm::format_task_ranges(whole.missing)));
    Strings dropped;
    for (const job::Job& job : whole.jobs) {
        for (const job::Task& task : job.tasks) {
            if (task.is_dropped) dropped.push_back(job.id_of(task));
        }
    }
    if (!dropped.empty())
        events.note(fmt::format(
            "`jsub clean` has removed the files of {}. Whatever is here of those is from an earlier download.",
            some_of(dropped)));
    Strings ids;
    for (const job::Job& job : whole.jobs) ids.push_back(job.id + (job.ended() ? "" : " (not ended)"));
    if (ids.size() > 1) events.note(fmt::format("The sweep's cells come from the jobs {}.", some_of(ids)));
}

}  // namespace

Transfer download_results(backend::Cluster& cluster, const job::Job& job, const std::string& destination,
                          const FileChoice& choice) {
    job::check_is_ours(job);
    const job::WholeSweep whole = find_whole_sweep(cluster, job);
    ResultListing listing;
    for (const job::Job& part : whole.jobs) list_results(cluster, part, choice, listing);
    const std::optional<fs::path> earlier =
        destination.empty() ? find_results_folder(job, cluster.profile().name) : fs::path(destination);
    if (earlier && listing.unreadable.empty())
        listing.former = find_former_results(cluster, whole.jobs, *earlier, choice, listing.made);
    listing.wanted.insert(listing.former.present.begin(), listing.former.present.end());
    note_what_is_left(listing, whole, cluster.events());

    Transfer transfer{job.workdir, ""};
    if (!listing.wanted.empty()) {
        const fs::path folder = destination.empty() ? claim_results_folder(job, cluster.profile().name, listing.made)
                                                    : fs::path(destination);
        fs::create_directories(folder);
        transfer.destination = fs::canonical(folder);
        remove_superseded(whole, listing.made, transfer);
        std::set<std::string> fetched;
        for (const job::Job& part : whole.jobs) {
            if (fetched.insert(part.workdir).second) fetch_from(cluster, part, listing, transfer);
        }
        if (job.id == job.base_id() && !job.keys.empty() && job.tasks.front().index)
            write_cell_table(whole, transfer.destination, cluster.events());
        Strings paths;
        for (const auto& [path, file] : listing.wanted) paths.push_back(path);
        note_dangling_links(folder, paths, cluster.events());
    }
    if (listing.unreadable.empty()) return transfer;
    throw Error(Fault::failed,
                fmt::format("fetched {}, but cannot read all of {}:\n{}", count_of(transfer.files, "file"), job.workdir,
                            last_lines(listing.unreadable)),
                "Fix that on the cluster, and run the same command again.");
}

Transfer download_pipeline(backend::Cluster& cluster, const std::vector<job::Job>& jobs, const std::string& destination,
                           const FileChoice& choice) {
    Transfer all{jobs.front().pipeline.id, ""};
    for (const job::Job& job : jobs) {
        const Transfer one =
            download_results(cluster, job, destination.empty() ? "" : destination + '/' + job.pipeline.key, choice);
        if (!one.destination.empty()) all.destination = fs::path(one.destination).parent_path();
        all.files += one.files;
        all.bytes += one.bytes;
        all.deleted += one.deleted;
    }
    if (jobs.size() == jobs.front().pipeline.tokens.size()) return all;
    for (const job::Job& other : find_pipeline_with_stand_ins(cluster, jobs.front())) {
        if (job::are_in_one_pipeline(other, jobs.front())) continue;
        cluster.events().note(printable(fmt::format(
            "Job {0} stood in for {1}; `jsub download -j {0}` fetches its results.", other.id, other.pipeline.key)));
    }
    return all;
}

Transfer download_code(backend::Cluster& cluster, const job::Job& job, const fs::path& destination) {
    const snapshot::Scan code = fetch_code(cluster, load_stored_project(cluster, job).frozen.value(), destination);
    return {job.id, fs::canonical(destination), code.files.size(), code.bytes};
}

}  // namespace jsub::ops
