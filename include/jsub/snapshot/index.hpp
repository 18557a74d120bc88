#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jsub/snapshot/scan.hpp"

namespace jsub::snapshot {

/// A file as it went into an archive.
struct HashedFile {
    std::string path;
    Stamp stamp;
    std::string hash;
    /// Whether its time has changed since, though its content has not.
    bool is_touched = false;
};

/// An archive on the cluster, and what is still of use in it.
struct Layer {
    std::string archive;
    std::vector<HashedFile> files = {};
    /// Files in the archive that have since changed or gone.
    Strings dropped = {};
    std::uint64_t dropped_bytes = 0;
};

/// A snapshot: its layers, oldest first. Each file is in exactly one.
using Index = std::vector<Layer>;

std::string format_index(const Index& index);

/// Empty if the text is damaged or of another format, which only costs a full upload.
Index parse_index(std::string_view text);

/// The snapshot as a job unpacks it: each archive's name, then `./PATH` for each of its dropped files.
Strings unpack_steps(const Index& index);

/// `TIME ./PATH` for each file whose time is no longer the one in its archive.
Strings touched_files(const Index& index);

/// The folders that its files lie in or under, as `scan_project` takes them.
Strings folders_of(const Index& index);

/// What it takes to bring a snapshot up to date.
struct Update {
    /// The layers that the cluster need not be sent again.
    Index kept;
    std::vector<File> to_send;
    std::uint64_t bytes_to_send = 0;
    /// From `plan_least_update`: kept files that were written since. They may have had other bytes in between.
    std::vector<HashedFile> rewritten = {};
};

constexpr size_t max_layers = 8;

/// Compares the project with its last snapshot. Reads only the files whose stamps leave doubt.
Update plan_update(Index last, const Scan& scan);

/// As `plan_update`, but it sends only what has changed, however many layers that leaves.
Update plan_least_update(Index last, const Scan& scan);

}  // namespace jsub::snapshot
