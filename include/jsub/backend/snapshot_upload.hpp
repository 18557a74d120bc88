#pragma once

#include <cstdint>
#include <optional>

#include "jsub/backend/events.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::backend {

struct Amount {
    std::uint64_t files = 0;
    std::uint64_t bytes = 0;
};

/// "2 files (1.5 KiB) of 40"
std::string describe_sending(const Amount& sent, const Amount& project);

/// The files of a project, within that cluster's limits.
snapshot::Scan scan_for(const config::Profile& profile, const fs::path& folder, const Strings& withheld = {},
                        const std::function<Strings()>& known_folders = {});

/// A project's snapshot on its way to a cluster. The laptop's cache says which archives are there already.
class SnapshotUpload {
public:
    /// Scans the project. The files in `withheld` are not sent.
    SnapshotUpload(const fs::path& folder, const config::Profile& profile, const Strings& withheld);

    [[nodiscard]] const snapshot::Scan& scan() const { return scan_; }
    [[nodiscard]] const std::vector<snapshot::File>& to_send() const { return update_.to_send; }
    [[nodiscard]] Amount total() const { return {scan_.files.size(), scan_.bytes}; }
    [[nodiscard]] Amount sent() const { return sent_; }
    [[nodiscard]] Amount unsent() const { return {to_send().size(), update_.bytes_to_send}; }

    /// Equal for equal files, however they are spread over archives. It reads those that have not been archived yet.
    [[nodiscard]] std::string digest() const;

    /// How a job unpacks the archives that the cluster has. The one that `write_archive` makes comes after them.
    [[nodiscard]] Strings kept_steps() const { return snapshot::unpack_steps(update_.kept); }
    [[nodiscard]] Strings touched_files() const { return snapshot::touched_files(update_.kept); }

    /// The snapshot, once it has been delivered.
    [[nodiscard]] const snapshot::Index& index() const { return update_.kept; }

    /// Streams the files that the cluster lacks, and returns the archive's name.
    std::string write_archive(const Sink& sink, const Events& events, snapshot::Compression compression);

    /// Saves the cache as if that archive had arrived. If it has not, the next submit is told that it is missing.
    void save_index();

    /// The cluster has stored the payload.
    void confirm_delivery();

    /// The cache was wrong: the cluster does not have these archives.
    void forget(const Strings& archives);

private:
    fs::path index_path_;
    snapshot::Scan scan_;
    snapshot::Update update_;
    std::optional<snapshot::Layer> archived_;
    Amount sent_;
};

}  // namespace jsub::backend
