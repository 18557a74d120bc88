#include "jsub/snapshot/reading.hpp"

#include <fcntl.h>

#include <cerrno>

#include "jsub/util/error.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/process.hpp"

namespace jsub::snapshot {
namespace {

// Two writes within one tick of the file system's clock leave the same times. The coarsest tick is two seconds.
Stamp distrust_if_fresh(Stamp stamp, std::chrono::system_clock::time_point read_at) {
    using namespace std::chrono;
    const nanoseconds changed(stamp.changed_ns);
    const nanoseconds tick = changed % seconds(1) == nanoseconds(0) ? milliseconds(2100) : milliseconds(50);
    // The stamp then matches no file, and still tells a later change.
    if (read_at.time_since_epoch() - changed < tick) ++stamp.changed_ns;
    return stamp;
}

}  // namespace

Reading read_project_file(const fs::path& folder, const std::string& path,
                          const std::function<void(const Stamp&)>& on_open, const Sink& sink) {
    using enum Reading::Outcome;
    throw_if_interrupted();
    const auto read_at = std::chrono::system_clock::now();
    const std::string full_path = folder.native() + '/' + path;
    const Fd file(open(full_path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!file && (errno == ENOENT || errno == ENOTDIR)) return {gone};
    if (!file && errno != ELOOP) throw_errno("cannot read " + full_path);

    const auto stamp_now = [&] {
        struct stat status {};
        return (file ? fstat(file.get(), &status) : lstat(full_path.c_str(), &status)) == 0 ? stamp_of(status)
                                                                                            : Stamp{};
    };
    const Stamp stamp = stamp_now();
    if (!S_ISREG(stamp.mode) && !S_ISLNK(stamp.mode)) return {gone};
    on_open(stamp);

    Sha256 hash;
    std::uint64_t size = 0;
    const Sink take = [&](std::string_view bytes) {
        hash.add(bytes);
        size += bytes.size();
        sink(bytes);
    };
    if (file) {
        read_all(file.get(), full_path, take);
    } else {
        take(fs::read_symlink(full_path).native());
    }
    if (stamp_now() != stamp || (file && size != stamp.size)) return {changed};
    return {whole, {path, distrust_if_fresh(stamp, read_at), hash.finish()}};
}

std::optional<HashedFile> hash_file(const fs::path& folder, const std::string& path) {
    Reading reading = read_project_file(
        folder, path, [](const Stamp&) {}, discard);
    if (reading.outcome != Reading::Outcome::whole) return std::nullopt;
    return std::move(reading.file);
}

}  // namespace jsub::snapshot
