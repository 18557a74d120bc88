#include "jsub/backend/google/transfers.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <atomic>

#include "jsub/backend/kept_files.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

constexpr int tries_with_changing_object = 3;

// It may be on a disk that keeps only whole seconds.
bool is_same(const fs::path& file, const Object& object) {
    const snapshot::Stamp stamp = snapshot::stamp_at(file);
    if (S_ISLNK(stamp.mode)) return fs::read_symlink(file) == object.link_target();
    const std::int64_t time = object.modified_ns();
    return S_ISREG(stamp.mode) && object.link_target().empty() && stamp.size == object.size &&
           (stamp.modified_ns == time || stamp.modified_ns == time - time % 1'000'000'000);
}

// Anyone who may write to a bucket can name an object ../x.
bool stays_inside(const std::string& path) {
    return !path.starts_with('/') && !is_among("..", split(path, '/'));
}

void save(Cloud& cloud, const Object& object, const fs::path& file, const std::function<void(size_t)>& on_bytes) {
    const Fd output(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, object.mode() | S_IWUSR));
    if (!output) throw_errno("cannot write " + file.string());
    cloud.bucket.read_whole(object, [&](std::string_view bytes) {
        if (!write_all(output.get(), bytes)) throw_errno("cannot write " + file.string());
        on_bytes(bytes.size());
    });
    const timespec time{object.modified_ns() / 1'000'000'000, object.modified_ns() % 1'000'000'000};
    if (futimens(output.get(), std::array{time, time}.data()) != 0) throw_errno("cannot write " + file.string());
}

// A live job may replace the object meanwhile.
void save_latest(Cloud& cloud, Object object, const fs::path& file, const std::function<void(size_t)>& on_bytes) {
    if (!object.link_target().empty()) return fs::create_symlink(object.link_target(), file);
    for (int tries = 1;; ++tries) {
        try {
            return save(cloud, object, file, on_bytes);
        } catch (const ReplacedObject&) {
            const auto latest = cloud.bucket.find(object.path);
            if (!latest || tries == tries_with_changing_object) throw;
            object = *latest;
        }
    }
}

// Moves whatever is in the way to `backups`. A link among the folders could lead anywhere, so it is in the way too.
void make_way(const fs::path& folder, const fs::path& path, const fs::path& backups) {
    fs::path part;
    for (const fs::path& name : path) {
        const auto kind = fs::symlink_status(folder / (part /= name));
        if (!fs::exists(kind)) break;
        if (part != path && fs::is_directory(kind)) continue;
        if (fs::is_directory(kind) && !fs::is_empty(folder / part))
            throw Error(Fault::failed,
                        printable((folder / part).string()) + " is a folder here, and a file in the bucket",
                        "Move it away, or download into another folder.");
        fs::create_directories((backups / part).parent_path());
        fs::rename(folder / part, backups / part);
    }
    fs::create_directories((folder / path).parent_path());
}

// By the paths of their objects. An empty folder's ends in a slash.
std::map<std::string, fs::path> files_to_upload(const Copy& copy) {
    if (!copy.is_folder) return {{copy.remote, copy.local}};
    std::map<std::string, fs::path> files;
    if (fs::is_empty(copy.local)) files[copy.remote + '/'] = copy.local;
    for (const auto& entry : fs::recursive_directory_iterator(copy.local)) {
        const std::string path = copy.remote / entry.path().lexically_relative(copy.local);
        if (entry.is_symlink() || entry.is_regular_file()) {
            files[path] = entry;
        } else if (entry.is_directory() && fs::is_empty(entry)) {
            files[path + '/'] = entry;
        }
    }
    return files;
}

}  // namespace

Copied download_objects(Cloud& cloud, const Downloads& wanted, const fs::path& folder,
                        const std::set<std::string>& edited) {
    std::vector<const Downloads::value_type*> changed;
    Copied copied;
    fs::create_directories(folder);
    for (const auto& entry : wanted) {
        const auto& [path, object] = entry;
        if (!stays_inside(path))
            throw Error(Fault::failed, printable(address_of(object.path)) + " would lie outside the folder",
                        "Rename or remove that object.");
        if (path.empty() || (object.is_folder() ? fs::is_directory(folder / path) : is_same(folder / path, object)))
            continue;
        changed.push_back(&entry);
        if (!object.is_folder()) copied = {copied.files + 1, copied.bytes + object.size};
    }
    std::atomic<std::uint64_t> done = 0;
    std::mutex lock;
    keep_edits(folder, edited, cloud.events, [&](const fs::path& backups) {
        in_parallel(changed.size(), [&](size_t i) {
            const auto& [path, object] = *changed[i];
            const fs::path draft = folder / (".jsub-part-" + random_hex(12));
            try {
                if (object.is_folder()) {
                    fs::create_directory(draft);
                } else {
                    save_latest(cloud, object, draft,
                                [&](size_t count) { cloud.events.progress("Fetching", done += count, copied.bytes); });
                }
                const fs::path place = object.is_folder() ? fs::path(path).parent_path() : fs::path(path);
                const std::scoped_lock guard(lock);
                if (object.is_folder() && fs::is_directory(folder / place)) return static_cast<void>(fs::remove(draft));
                make_way(folder, place, backups);
                fs::rename(draft, folder / place);
            } catch (...) {
                std::error_code absent;
                fs::remove(draft, absent);
                throw;
            }
        });
    });
    return copied;
}

Copied upload_files(Cloud& cloud, const Copy& copy, bool mirror) {
    const std::map<std::string, fs::path> files = files_to_upload(copy);
    std::map<std::string, Object> stored;
    for (const Object& object : copy.is_folder ? cloud.bucket.list(copy.remote + '/') : std::vector<Object>{})
        stored[object.path] = object;
    if (const auto object = cloud.bucket.find(copy.remote)) stored[object->path] = *object;

    Copied copied;
    std::atomic<std::uint64_t> done = 0;
    std::uint64_t newer = 0;
    const std::string suffix = suffix_for_newer_files();
    std::vector<std::function<void()>> steps;
    for (const auto& entry : files) {
        const auto& [path, file] = entry;
        const auto old = stored.find(path);
        if (path.ends_with('/') && old == stored.end())
            steps.emplace_back([&] { cloud.bucket.write(entry.first, ""); });
        if (path.ends_with('/') || (old != stored.end() && is_same(file, old->second))) continue;
        const snapshot::Stamp stamp = snapshot::stamp_at(file);
        const bool keeps_old = old != stored.end() && old->second.modified_ns() > stamp.modified_ns;
        newer += keeps_old ? 1 : 0;
        copied = {copied.files + 1, copied.bytes + stamp.size};
        steps.emplace_back([&, keeps_old] {
            if (keeps_old) cloud.bucket.copy(entry.first, entry.first + suffix);
            cloud.bucket.upload(entry.second, entry.first,
                                [&](size_t count) { cloud.events.progress("Sending", done += count, copied.bytes); });
        });
    }
    in_parallel(steps);
    note_newer_files(newer, suffix, cloud.events);

    std::vector<Object> extra;
    for (const auto& [path, object] : stored) {
        if (mirror && !files.contains(path)) extra.push_back(object);
    }
    in_parallel(extra.size(), [&](size_t i) { cloud.bucket.remove(extra[i].path); });
    copied.deleted = std::ranges::count(extra, false, &Object::is_folder);
    return copied;
}

}  // namespace jsub::backend::google
