#pragma once

#include "jsub/snapshot/scan.hpp"

namespace jsub::snapshot {

/// Whether the text is that of a file with a private key in it.
bool is_private_key(std::string_view text);

/// Whether the file only stands for one that git-lfs has not fetched.
bool is_lfs_pointer(const fs::path& path, std::uint64_t size);

/// Reads the files in `fresh`, and those whose names give cause. Notes git-lfs pointers, and takes the keys and
/// credentials that nobody has asked for out of the scan. Returns whether it took any.
bool inspect_contents(Scan& scan, const std::vector<File>& fresh);

}  // namespace jsub::snapshot
