#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "jsub/snapshot/index.hpp"
#include "jsub/util/error.hpp"

namespace jsub::snapshot {

/// A file changed while it was being archived, so the archive must be started again.
class ChangingFile : public Error {
public:
    explicit ChangingFile(const std::string& path);
};

enum class Compression { gzip, zstd };

/// Streams the files to `sink` as a compressed tar, which is named by its SHA-256. Files that have gone are left out.
/// `on_progress` gets the number of the files' bytes read so far.
Layer write_archive(const fs::path& folder, const std::vector<File>& files, const Sink& sink,
                    const std::function<void(std::uint64_t)>& on_progress, Compression compression = Compression::gzip);

}  // namespace jsub::snapshot
