#include "jsub/backend/kept_files.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "jsub/config/store.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::backend {
namespace {

bool is_worth_keeping(const fs::path& backups, const fs::path& folder, const std::string& path, bool is_edited) {
    const snapshot::Stamp old = snapshot::stamp_at(backups / path);
    const snapshot::Stamp now = snapshot::stamp_at(folder / path);
    if ((old.mode & S_IFMT) != (now.mode & S_IFMT)) return true;
    if (old.modified_ns <= now.modified_ns && !is_edited) return false;
    if (old.size != now.size) return true;
    const auto before = snapshot::hash_file(backups, path);
    const auto after = snapshot::hash_file(folder, path);
    return !before || !after || before->hash != after->hash;
}

fs::path move_beside(const fs::path& backup, const fs::path& place) {
    fs::path name = place.string() + ".local";
    for (int number = 2; fs::exists(fs::symlink_status(name)); ++number)
        name = fmt::format("{}.local{}", place.string(), number);
    fs::rename(backup, name);
    return name;
}

// Without `edited`, every file counts as edited.
void sort_out_backups(const fs::path& backups, const std::set<std::string>* edited, const Events& events) {
    const fs::path folder = backups.parent_path();
    if (!fs::exists(backups)) return;
    Strings paths;
    for (const auto& entry : fs::recursive_directory_iterator(backups)) {
        if (entry.is_symlink() || !entry.is_directory()) paths.push_back(entry.path().lexically_relative(backups));
    }
    std::ranges::sort(paths);
    for (const std::string& path : paths) {
        if (!is_worth_keeping(backups, folder, path, edited == nullptr || edited->contains(path))) continue;
        events.note(printable(fmt::format("The download replaced your own {}, which is kept as {}.", path,
                                          move_beside(backups / path, folder / path).string())));
    }
    fs::remove_all(backups);
}

// Each download holds this while it runs. A sole holder knows that any backups are those of one that was killed.
Fd lock_downloads(const fs::path& folder, const Events& events) {
    const fs::path path = config::cache_folder() / "downloads" / (short_hash(folder.string()) + ".lock");
    if (const Fd alone = try_lock(path)) {
        std::vector<fs::path> left;
        std::error_code absent;
        for (const auto& entry : fs::directory_iterator(folder, absent)) {
            if (entry.path().filename().string().starts_with(snapshot::backup_prefix)) left.push_back(entry);
        }
        for (const fs::path& backups : left) sort_out_backups(backups, nullptr, events);
    }
    return lock_shared(path);
}

}  // namespace

void keep_edits(const fs::path& folder, const std::set<std::string>& edited, const Events& events,
                const std::function<void(const fs::path&)>& download) {
    const Fd guard = lock_downloads(folder, events);
    const fs::path backups = folder / (snapshot::backup_prefix + random_hex(8));
    try {
        download(backups);
    } catch (const Error&) {
        sort_out_backups(backups, &edited, events);
        throw;
    }
    sort_out_backups(backups, &edited, events);
}

std::string suffix_for_newer_files() {
    return fmt::format(".cluster-{:%Y%m%d-%H%M%S}", local_time(unix_time()));
}

void note_newer_files(std::uint64_t count, const std::string& suffix, const Events& events) {
    if (count == 0) return;
    events.note(fmt::format("The cluster had a newer version of {}, which it keeps with {} added to the name.",
                            count_of(count, "file"), suffix));
}

}  // namespace jsub::backend
