#include "jsub/ops/interactive/sync.hpp"

#include <fmt/format.h>

#include <fstream>
#include <set>

#include "jsub/backend/cache.hpp"
#include "jsub/ops/interactive/session.hpp"
#include "jsub/ops/jobs/frozen_code.hpp"
#include "jsub/snapshot/contents.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {
namespace {

constexpr auto longest_kept_index = std::chrono::days(30);
constexpr int most_sync_tries = 4;

fs::path job_indexes_folder(const config::Profile& profile) {
    return backend::cache_folder_of(profile) / "synced";
}

// For a job that another laptop has sent or synced, or whose last sync broke off.
snapshot::Index fetch_index(backend::Cluster& cluster, const std::string& token) {
    const Strings steps = cluster.store().read_run(token).frozen.snapshot;
    const TemporaryFolder archives;
    project::Frozen frozen;
    frozen.snapshot = steps;
    fetch_archives(cluster, frozen, archives.path());
    snapshot::Index index;
    for (const std::string& step : steps) {
        if (step.starts_with("./")) {
            index.back().dropped.push_back(step.substr(2));
        } else {
            index.push_back({step});
        }
    }
    for (snapshot::Layer& layer : index) {
        frozen.snapshot = snapshot::unpack_steps({layer});
        for_each_frozen_file(frozen, archives.path(),
                             [&](const std::string& path, std::uint64_t mode, const auto& read) {
                                 Sha256 hash;
                                 snapshot::Stamp stamp{.mode = mode};
                                 read([&](std::string_view bytes) {
                                     hash.add(bytes);
                                     stamp.size += bytes.size();
                                 });
                                 layer.files.push_back({path, stamp, hash.finish()});
                             });
    }
    return index;
}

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

void add_removed(backend::Edits& edits, const snapshot::Scan& scan) {
    std::set<std::string, std::greater<>> gone;
    for (const snapshot::Layer& layer : edits.before) {
        for (const snapshot::HashedFile& file : layer.files) {
            if (std::ranges::binary_search(scan.files, file.path, {}, &snapshot::File::path)) continue;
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
            printable(fmt::format("`jsub download -j {0}` fetches the job's. To let yours win, remove the job's, as in "
                                  "`jsub run -j {0} -- sh -c 'rm -r \"$JSUB_WORKDIR/$0\"' {1}`.",
                                  task.id, shell_quote(outcome.edited.front())))};
}

bool describes_job(const snapshot::File& file) {
    static const Strings names = {"jsub.yaml",      "tuxiv.conf", "environment.yml", "environment.yaml",
                                  "pyproject.toml", "pixi.toml",  "uv.lock",         "pixi.lock"};
    const std::string name = fs::path(file.path).filename();
    return is_among(name, names) || (name.starts_with("requirements") && name.ends_with(".txt"));
}

void note_what_stays(const backend::Events& events, const snapshot::Update& update,
                     const backend::SyncOutcome& outcome) {
    if (!outcome.kept.empty())
        events.note(printable(fmt::format("Changed in the job, and so not removed there: {}.", some_of(outcome.kept))));
    if (const auto file = std::ranges::find_if(update.to_send, describes_job); file != update.to_send.end()) {
        events.note(printable(fmt::format(
            "{} has changed, but the job keeps the environment and settings that it started with.", file->path)));
    }
}

}  // namespace

void remember_job_files(const config::Profile& profile, const std::string& token, const snapshot::Index& index) {
    std::error_code gone;
    for (const fs::directory_entry& entry : fs::directory_iterator(job_indexes_folder(profile), gone)) {
        if (entry.last_write_time(gone) < fs::file_time_type::clock::now() - longest_kept_index)
            fs::remove(entry, gone);
    }
    backend::save_to_cache(job_indexes_folder(profile) / token, snapshot::format_index(index));
}

std::optional<Synced> sync_project(backend::Cluster& cluster, const backend::LiveTask& task, const fs::path& path) {
    using Kind = backend::SyncOutcome::Kind;
    const config::Profile& profile = cluster.profile();
    const project::Project project = load_project_of(task, path);
    const Strings withheld = files_to_withhold(project, profile);
    const Fd only_sync = lock(job_indexes_folder(profile) / (task.token + ".lock"));
    const auto known = read_file(job_indexes_folder(profile) / task.token);
    snapshot::Index before = known ? snapshot::parse_index(*known) : fetch_index(cluster, task.token);

    for (int tries = 0; tries < most_sync_tries; ++tries) {
        snapshot::Scan scan =
            backend::scan_for(profile, project.folder, withheld, [&] { return snapshot::folders_of(before); });
        snapshot::Update update = snapshot::plan_least_update(before, scan);
        if (snapshot::inspect_contents(scan, update.to_send)) update = snapshot::plan_least_update(before, scan);
        const TemporaryFolder scratch;
        backend::Edits edits{
            before, update.kept,        archive_changes(update, project.folder, scratch.path(), cluster.events()),
            {},     scan.empty_folders, {}};
        add_removed(edits, scan);

        const backend::SyncOutcome outcome = cluster.sessions().sync(task, edits);
        if (outcome.kind == Kind::refused) throw sync_refusal(task, outcome);
        if (outcome.kind == Kind::other_snapshot) before = fetch_index(cluster, task.token);
        if (outcome.kind == Kind::not_ready && !cluster.sessions().await(task, false)) return std::nullopt;
        if (outcome.kind != Kind::applied) continue;
        remember_job_files(profile, task.token, update.kept);
        note_what_stays(cluster.events(), update, outcome);
        return Synced{{update.to_send.size(), update.bytes_to_send}, edits.removed.size() - outcome.kept.size()};
    }
    throw Error(Fault::failed, fmt::format("the files of job {} are being synced from elsewhere too", task.id),
                "Try again.");
}

}  // namespace jsub::ops
