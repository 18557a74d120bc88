#include "jsub/ops/interactive/sync.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "jsub/ops/files/download_record.hpp"
#include "jsub/ops/interactive/job_files.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/contents.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {
namespace {

constexpr int most_sync_tries = 6;

project::Project load_project_of(const backend::LiveTask& task, const fs::path& path) {
    if (task.purpose == job::Purpose::batch) {
        throw Error(Fault::usage, fmt::format("job {} is a batch job, whose code stays as it was submitted", task.id),
                    "`jsub run --keep` or `jsub ssh` starts a job that --sync can change.");
    }
    project::Project project = load_interactive_project(path.empty() ? "." : path);
    if (!path.empty() || project.folder == task.project) return project;
    throw Error(
        Fault::usage,
        printable(
            fmt::format("job {} was sent from {}, and this is {}", task.id, task.project, project.folder.string())),
        fmt::format("Go there. To send this folder's files all the same, run `jsub run -j {} --sync .`.", task.id));
}

Strings files_to_withhold(const project::Project& project, const config::Profile& profile) {
    project::Project session = project;
    session.spec.entrypoint = {"bash"};
    return withheld_files(plan_submit(session, {}, profile),
                          environment::make_recipe(project.spec.environment, project.folder));
}

// Adds the files that are to be sent as a layer, and returns its archive.
fs::path archive_changes(snapshot::Update& update, const fs::path& project, const fs::path& folder,
                         const backend::Events& events) {
    if (update.to_send.empty()) return {};
    std::ranges::stable_sort(update.to_send, {}, [](const snapshot::File& file) { return file.stamp.modified_ns; });
    std::ofstream file(folder / "draft", std::ios::binary);
    update.kept.push_back(snapshot::write_archive(
        project, update.to_send, [&](std::string_view bytes) { file << bytes; },
        [&](std::uint64_t done) { events.progress("Packing", done, update.bytes_to_send); },
        snapshot::Compression::gzip));
    if (!file.flush()) throw_errno("cannot write in " + folder.string());
    fs::rename(folder / "draft", folder / update.kept.back().archive);
    return folder / update.kept.back().archive;
}

bool has_link_above(const fs::path& project, fs::path path) {
    while (!(path = path.parent_path()).empty()) {
        if (fs::is_symlink(project / path)) return true;
    }
    return false;
}

std::set<std::string> paths_of(const auto& files) {
    std::set<std::string> paths;
    for (const auto& file : files) paths.insert(file.path);
    return paths;
}

// Takes the copies of the job's results out of the scan, unless they have changed. Returns those that were rewritten.
std::vector<snapshot::HashedFile> leave_out_results(snapshot::Scan& scan,
                                                    const std::vector<snapshot::HashedFile>& results) {
    if (results.empty()) return {};
    const snapshot::Update update = snapshot::plan_least_update({{"", results}}, scan);
    std::set<std::string> unchanged;
    for (const snapshot::Layer& layer : update.kept) unchanged.merge(paths_of(layer.files));
    std::erase_if(scan.files, [&](const snapshot::File& file) { return unchanged.contains(file.path); });
    return update.rewritten;
}

// No file has this stamp, so the next comparison takes these for changed.
void count_as_changed(JobFiles& known, const std::set<std::string>& paths) {
    const auto mark = [&](snapshot::HashedFile& file) {
        if (paths.contains(file.path)) file.stamp.mode = 0;
    };
    std::ranges::for_each(known.results, mark);
    for (snapshot::Layer& layer : known.snapshot) std::ranges::for_each(layer.files, mark);
}

void forget_results(JobFiles& known, const std::set<std::string>& paths) {
    std::erase_if(known.results, [&](const snapshot::HashedFile& file) { return paths.contains(file.path); });
}

void note_results(JobFiles& known, const std::vector<snapshot::HashedFile>& files, const std::set<std::string>& paths) {
    forget_results(known, paths);
    std::ranges::copy_if(files, std::back_inserter(known.results),
                         [&](const snapshot::HashedFile& file) { return paths.contains(file.path); });
}

// What `download -j` has put into the project is the job's result, whatever has since become of it there.
void note_fetched_results(JobFiles& known, const snapshot::Scan& scan, const Strings& fetched) {
    std::set<std::string> paths(fetched.begin(), fetched.end());
    if (paths.empty()) return;
    for (const snapshot::Layer& layer : known.snapshot) {
        for (const snapshot::HashedFile& file : layer.files) paths.erase(file.path);
    }
    for (const snapshot::HashedFile& file : known.results) {
        if (file.stamp == snapshot::stamp_at(scan.folder / file.path)) paths.erase(file.path);
    }
    std::vector<snapshot::HashedFile> files;
    for (const std::string& path : paths) {
        if (!std::ranges::binary_search(scan.files, path, {}, &snapshot::File::path)) continue;
        if (auto file = snapshot::hash_file(scan.folder, path)) files.push_back(std::move(*file));
    }
    note_results(known, files, paths_of(files));
}

void add_removed(backend::Edits& edits, const snapshot::Scan& scan) {
    std::set<std::string, std::greater<>> gone;
    for (const snapshot::Layer& layer : edits.before) {
        for (const snapshot::HashedFile& file : layer.files) {
            if (std::ranges::binary_search(scan.files, file.path, {}, &snapshot::File::path)) continue;
            // One that is only ignored by now stays there, as it does here.
            const auto mode = snapshot::stamp_at(scan.folder / file.path).mode;
            if ((S_ISREG(mode) || S_ISLNK(mode)) && !has_link_above(scan.folder, file.path)) continue;
            edits.removed.push_back(file);
            for (fs::path folder = fs::path(file.path).parent_path();
                 !folder.empty() && !fs::is_directory(fs::symlink_status(scan.folder / folder));
                 folder = folder.parent_path())
                gone.insert("./" + folder.string());
        }
    }
    edits.gone_folders.assign(gone.begin(), gone.end());
}

Error sync_refusal(const backend::LiveTask& task, const backend::SyncOutcome& outcome) {
    if (outcome.edited.empty()) {
        return {Fault::failed,
                printable(fmt::format("job {} runs an installed copy of {}, which a sync cannot change", task.id,
                                      some_of(outcome.installed))),
                "Install the project as editable, as `-e .` does, and start a new job."};
    }
    return {Fault::failed,
            printable(fmt::format("nothing was synced, because {} changed both here and in job {}",
                                  some_of(outcome.edited), task.id)),
            printable(fmt::format(
                "Saving a file again, moving it or setting its attributes counts as a change. To keep the job's, fetch "
                "it with `jsub download -j {0} .`, or list yours in .jsubignore. To let yours win, remove the job's, "
                "as in `jsub run -j {0} -- sh -c 'rm -r \"$JSUB_WORKDIR/$0\"' {1}`.",
                task.id, shell_quote(outcome.edited.front())))};
}

bool describes_job(const snapshot::File& file) {
    static const Strings names = {"jsub.yaml",      "tuxiv.conf", "environment.yml", "environment.yaml",
                                  "pyproject.toml", "pixi.toml",  "uv.lock",         "pixi.lock"};
    const std::string name = fs::path(file.path).filename();
    return is_among(name, names) || (name.starts_with("requirements") && name.ends_with(".txt"));
}

void note_what_stays(const backend::Events& events, const std::vector<snapshot::File>& written,
                     const backend::SyncOutcome& outcome) {
    if (!outcome.kept.empty())
        events.note(printable(fmt::format("Changed in the job, and so not removed there: {}.", some_of(outcome.kept))));
    if (const auto file = std::ranges::find_if(written, describes_job); file != written.end()) {
        events.note(printable(fmt::format(
            "{} has changed, but the job keeps the environment and settings that it started with.", file->path)));
    }
}

// What a submit would say of the links and Git LFS pointers among them.
void note_odd_files(const backend::Events& events, const snapshot::Scan& scan, const std::set<std::string>& written) {
    snapshot::Scan odd;
    for (const auto list :
         {&snapshot::Scan::links_leading_out, &snapshot::Scan::dangling_links, &snapshot::Scan::lfs_pointers}) {
        std::ranges::copy_if(scan.*list, std::back_inserter(odd.*list),
                             [&](const std::string& path) { return written.contains(path); });
    }
    for (const std::string& note : project::notes_on_files({}, odd)) events.note(note);
}

}  // namespace

std::optional<Synced> sync_project(backend::Cluster& cluster, const backend::LiveTask& task, const fs::path& path) {
    using Kind = backend::SyncOutcome::Kind;
    const config::Profile& profile = cluster.profile();
    const project::Project project = load_project_of(task, path);
    const Fd only_sync = lock_job_files(profile, task.token);
    std::optional<JobFiles> recalled = recall_job_files(profile, task.token);
    JobFiles known =
        recalled ? std::move(*recalled) : JobFiles{fetch_index(cluster, task), files_to_withhold(project, profile)};

    const Strings fetched = DownloadRecord(project.folder).untouched_from({task.token}, "");

    for (int tries = 0; tries < most_sync_tries; ++tries) {
        snapshot::OriginQuery origin(project.folder);
        snapshot::Scan scan = backend::scan_for(profile, project.folder, known.withheld,
                                                [&] { return snapshot::folders_of(known.snapshot); });
        note_fetched_results(known, scan, fetched);
        const std::vector<snapshot::HashedFile> rewritten_results = leave_out_results(scan, known.results);
        snapshot::Update update = snapshot::plan_least_update(known.snapshot, scan);
        if (snapshot::inspect_contents(scan, update.to_send))
            update = snapshot::plan_least_update(known.snapshot, scan);
        const TemporaryFolder scratch;
        const fs::path archive = archive_changes(update, project.folder, scratch.path(), cluster.events());
        backend::Edits edits{known.snapshot, update.kept,     archive,         {}, scan.empty_folders, {},
                             known.results,  origin.answer(), update.rewritten};
        std::ranges::copy(rewritten_results, std::back_inserter(edits.rewritten));
        add_removed(edits, scan);

        const backend::SyncOutcome outcome = cluster.sessions().sync(task, edits);
        if (outcome.kind == Kind::refused) throw sync_refusal(task, outcome);
        if (outcome.kind == Kind::has_results)
            note_results(known, update.kept.back().files, {outcome.results.begin(), outcome.results.end()});
        if (outcome.kind == Kind::has_undone_edits) {
            count_as_changed(known, {outcome.undone.begin(), outcome.undone.end()});
            // They are then sent also once the job's have been removed.
            remember_job_files(profile, task.token, known);
        }
        if (outcome.kind == Kind::other_snapshot) known.snapshot = fetch_index(cluster, task);
        if (outcome.kind == Kind::not_ready && !cluster.sessions().await(task, false)) return std::nullopt;
        if (outcome.kind != Kind::applied) continue;

        const std::set<std::string> written = paths_of(update.to_send);
        forget_results(known, written);
        note_results(known, rewritten_results, paths_of(rewritten_results));
        // Such a file has been code, and is code again if it comes back.
        if (!edits.removed.empty()) DownloadRecord(project.folder).forget(paths_of(edits.removed));
        known.snapshot = std::move(update.kept);
        remember_job_files(profile, task.token, known);
        note_what_stays(cluster.events(), update.to_send, outcome);
        note_odd_files(cluster.events(), scan, written);
        return Synced{{update.to_send.size(), update.bytes_to_send}, edits.removed.size() - outcome.kept.size()};
    }
    throw Error(Fault::failed, fmt::format("job {} is not ready, or is being synced from elsewhere too", task.id),
                "Try again.");
}

}  // namespace jsub::ops
