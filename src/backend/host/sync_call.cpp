#include "jsub/backend/host/sync_call.hpp"

#include <set>
#include <unordered_map>

#include "jsub/backend/host/submit_call.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::backend {
namespace {

// As the run's file has it.
std::string hash_of_steps(const snapshot::Index& index) {
    Sha256 hash;
    for (const std::string& step : snapshot::unpack_steps(index)) hash.add(step + '\0');
    return hash.finish();
}

void add_written(calls::Sync& call, const Edits& edits) {
    const std::vector<snapshot::HashedFile>& written = edits.after.back().files;
    std::unordered_map<std::string_view, std::string_view> old_hashes;
    for (const snapshot::HashedFile& file : written) old_hashes[file.path];
    for (const snapshot::Layer& layer : edits.before) {
        for (const snapshot::HashedFile& file : layer.files) {
            if (const auto found = old_hashes.find(file.path); found != old_hashes.end()) found->second = file.hash;
        }
    }
    for (const snapshot::HashedFile& file : edits.results) {
        if (!old_hashes.contains(file.path)) continue;
        old_hashes[file.path] = file.hash;
        call.results.push_back("./" + file.path);
    }
    for (const snapshot::HashedFile& file : written)
        call.written.insert(call.written.end(), {"./" + file.path, std::string(old_hashes[file.path]), file.hash});
}

// Each comes after the folders that it is in.
Strings folders_above(const calls::Sync& call) {
    std::set<std::string> folders;
    for (const Strings* entries : {&call.written, &call.removed}) {
        for (std::string path : *entries) {
            while (contains(path, "/") && folders.insert(path.erase(path.rfind('/'))).second) {
            }
        }
    }
    return {folders.begin(), folders.end()};
}

Strings without_dots(Strings paths) {
    for (std::string& path : paths) path.erase(0, 2);
    return paths;
}

SyncOutcome ask_to_sync(Host& host, const calls::Sync& call) {
    using enum SyncOutcome::Kind;
    const auto reply = host.query(call, {.timeout = std::chrono::minutes(10)});
    if (reply.not_yet || reply.other_base) return {reply.not_yet ? not_ready : other_snapshot};
    if (!reply.undone.empty()) return {.kind = has_undone_edits, .undone = without_dots(reply.undone)};
    const bool is_refused = !reply.edited.empty() || !reply.installed.empty();
    return {is_refused              ? refused
            : reply.fetched.empty() ? applied
                                    : has_results,
            without_dots(reply.edited), without_dots(reply.installed), without_dots(reply.kept),
            without_dots(reply.fetched)};
}

}  // namespace

SyncOutcome sync_work_folder(Host& host, const LiveTask& task, const Edits& edits, const SessionFile& session) {
    calls::Sync call{.token = task.token,
                     .base = hash_of_steps(edits.before),
                     .snapshot = snapshot::unpack_steps(edits.after),
                     .touched = snapshot::touched_files(edits.after),
                     .empty_folders = edits.empty_folders,
                     .gone_folders = edits.gone_folders};
    for (const snapshot::HashedFile& file : edits.removed)
        call.removed.insert(call.removed.end(), {"./" + file.path, file.hash});
    for (const snapshot::HashedFile& file : edits.rewritten)
        call.rewritten.insert(call.rewritten.end(), {"./" + file.path, file.hash});
    call.session = session.path;
    call.session_text = session.text;
    call.commit = edits.origin.commit;
    call.dirty = edits.origin.dirty;
    if (!edits.archive.empty()) add_written(call, edits);
    call.changed_folders = folders_above(call);
    call.archive_name = edits.archive.filename();
    if (!edits.archive.empty() && fs::file_size(edits.archive) > largest_inline_archive) {
        // It may be a checkpoint that came from there.
        call.look_only = true;
        if (SyncOutcome outcome = ask_to_sync(host, call); outcome.kind != SyncOutcome::Kind::applied) return outcome;
        call.look_only = false;
        send_archive(host, edits.archive, call.archive_name);
    } else if (!edits.archive.empty()) {
        call.archive_bytes = printf_escape(read_file(edits.archive).value_or(""));
    }
    return ask_to_sync(host, call);
}

}  // namespace jsub::backend
