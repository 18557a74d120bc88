#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "jsub/backend/cluster.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

struct RsyncJob {
    bool is_upload;
    /// Both absolute.
    std::string local;
    std::string remote;
    Strings options = {};
    /// For the progress bar; 0 if unknown.
    std::uint64_t total_bytes = 0;
};

/// Adds up the lines of `rsync --progress`.
struct RsyncProgress {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
    Strings deleted;
    std::uint64_t bytes_of_current_file = 0;
    std::string unfinished_line;

    void feed(std::string_view output);

    RsyncProgress& operator+=(const RsyncProgress& other) {
        files += other.files;
        bytes += other.bytes;
        return *this;
    }
};

/// Runs rsync with jsub itself as the remote shell. An unfinished file stays aside, and the next run resumes it.
RsyncProgress run_rsync(Cluster& cluster, const RsyncJob& job);

/// The first argument with which rsync runs jsub.
constexpr std::string_view transport_command = "--rsync-transport";

/// Acts as that remote shell, given the arguments that follow `transport_command`.
int serve_rsync_transport(const Strings& arguments);

}  // namespace jsub::backend
