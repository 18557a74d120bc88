#include "jsub/snapshot/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <exception>
#include <memory>

#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/process.hpp"
#include "jsub/util/zstd.hpp"

namespace jsub::snapshot {
namespace {

// A file up to this size is read whole before it is stored, so it can be read again if it changes.
constexpr std::uint64_t largest_buffered_file = 4 << 20;
constexpr int reads_per_file = 20;

class TarWriter {
public:
    TarWriter(Compression compression, Sink sink) : sink_(std::move(sink)) {
        // GNU's format takes names as bytes, whatever the locale.
        check(archive_write_set_format_gnutar(archive_.get()));
        if (compression == Compression::gzip) {
            check(archive_write_add_filter_gzip(archive_.get()));
            check(archive_write_set_options(archive_.get(), "gzip:compression-level=1,gzip:!timestamp"));
        } else {
            // libarchive has zstd's long window only since 3.7.
            zstd_ = std::make_unique<ZstdWriter>(std::move(sink_));
            sink_ = [this](std::string_view bytes) { zstd_->feed(bytes); };
        }
        check(archive_write_set_bytes_per_block(archive_.get(), 0));
        check(archive_write_open(archive_.get(), this, nullptr, deliver, nullptr));
    }
    TarWriter(const TarWriter&) = delete;
    TarWriter& operator=(const TarWriter&) = delete;
    ~TarWriter() { sink_ = nullptr; }

    void begin(const std::string& path, const Stamp& stamp, const std::string& link_target = {}) {
        const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(), archive_entry_free);
        archive_entry_copy_pathname(entry.get(), path.c_str());
        archive_entry_set_mode(entry.get(), static_cast<mode_t>((stamp.mode & (S_IFMT | 0777)) | S_IRUSR | S_IWUSR));
        archive_entry_set_mtime(entry.get(), stamp.modified_seconds(), 0);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(stamp.size));
        if (S_ISLNK(stamp.mode)) archive_entry_copy_symlink(entry.get(), link_target.c_str());
        check(archive_write_header(archive_.get(), entry.get()));
    }

    void write(std::string_view bytes) { check(archive_write_data(archive_.get(), bytes.data(), bytes.size())); }
    void close() {
        check(archive_write_close(archive_.get()));
        if (zstd_) zstd_->finish();
    }

private:
    // An exception cannot pass through libarchive, so it waits in `failure_`.
    static la_ssize_t deliver(archive* /*archive*/, void* writer, const void* bytes, size_t count) {
        auto& self = *static_cast<TarWriter*>(writer);
        try {
            if (self.sink_ && !self.failure_) self.sink_({static_cast<const char*>(bytes), count});
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        return static_cast<la_ssize_t>(count);
    }

    void check(la_ssize_t result) const {
        if (failure_) std::rethrow_exception(failure_);
        if (result >= ARCHIVE_OK) return;
        const char* reason = archive_error_string(archive_.get());
        throw Error(Fault::failed,
                    std::string("cannot archive the project: ") + (reason != nullptr ? reason : "unknown fault"));
    }

    Sink sink_;
    std::unique_ptr<ZstdWriter> zstd_;
    std::exception_ptr failure_;
    std::unique_ptr<archive, int (*)(archive*)> archive_{archive_write_new(), archive_write_free};
};

Reading pack_small_file(TarWriter& tar, const fs::path& folder, const std::string& path) {
    for (int reads = 1;; ++reads) {
        std::string bytes;
        Reading reading = read_project_file(
            folder, path, [](const Stamp&) {}, append_to(bytes));
        if (reading.outcome == Reading::Outcome::whole) {
            tar.begin(path, reading.file.stamp, bytes);
            if (S_ISREG(reading.file.stamp.mode)) tar.write(bytes);
        }
        if (reading.outcome != Reading::Outcome::changed || reads == reads_per_file) return reading;
        pause_for(std::chrono::milliseconds(reads));
    }
}

Reading pack_large_file(TarWriter& tar, const fs::path& folder, const std::string& path,
                        const std::function<void(size_t)>& on_bytes) {
    const auto on_open = [&](const Stamp& stamp) {
        if (!S_ISREG(stamp.mode)) throw ChangingFile(path);
        tar.begin(path, stamp);
    };
    return read_project_file(folder, path, on_open, [&](std::string_view bytes) {
        tar.write(bytes);
        on_bytes(bytes.size());
    });
}

}  // namespace

ChangingFile::ChangingFile(const std::string& path)
    : Error(Fault::failed, printable(path) + " keeps changing while it is being read",
            "Stop the program that writes it, or list it in .jsubignore.") {}

Layer write_archive(const fs::path& folder, const std::vector<File>& files, const Sink& sink,
                    const std::function<void(std::uint64_t)>& on_progress, Compression compression) {
    Sha256 hash;
    TarWriter tar(compression, [&](std::string_view bytes) {
        hash.add(bytes);
        sink(bytes);
    });
    Layer layer;
    std::uint64_t done = 0;
    const auto advance = [&](size_t bytes) { on_progress(done += bytes); };
    for (const File& file : files) {
        const bool is_large = file.stamp.size > largest_buffered_file;
        Reading reading =
            is_large ? pack_large_file(tar, folder, file.path, advance) : pack_small_file(tar, folder, file.path);
        if (reading.outcome == Reading::Outcome::changed) throw ChangingFile(file.path);
        if (reading.outcome == Reading::Outcome::whole) layer.files.push_back(std::move(reading.file));
        if (!is_large) advance(file.stamp.size);
    }
    tar.close();
    layer.archive = hash.finish();
    return layer;
}

}  // namespace jsub::snapshot
