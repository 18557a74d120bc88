#pragma once

#include <cstdint>
#include <optional>

#include "jsub/backend/events.hpp"
#include "jsub/config/profile.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/transport/request.hpp"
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
snapshot::Scan scan_for(const config::Profile& profile, const fs::path& folder, const Strings& withheld = {});

/// A project's snapshot on its way to a cluster. The laptop's cache says which packs are there already.
class SnapshotUpload {
public:
    /// Scans the project. The files in `withheld` are not sent.
    SnapshotUpload(const fs::path& folder, const config::Profile& profile, const Strings& withheld);

    [[nodiscard]] const snapshot::Scan& scan() const { return scan_; }
    [[nodiscard]] const std::vector<snapshot::File>& to_send() const { return update_.to_send; }
    [[nodiscard]] Amount total() const { return {scan_.files.size(), scan_.bytes}; }
    [[nodiscard]] Amount sent() const { return sent_; }
    [[nodiscard]] Amount unsent() const { return {to_send().size(), update_.bytes_to_send}; }

    /// Equal for equal files, however they are spread over packs. It reads those that have not been packed yet.
    [[nodiscard]] std::string digest() const;

    /// Gives a request the snapshot, and as its payload the files that the cluster lacks.
    void load(transport::Request& request, const Events& events);

    /// The cluster has stored the payload.
    void confirm_delivery();

    /// The cache was wrong: the cluster does not have these packs.
    void forget(const Strings& packs);

    /// This login node cannot read zstd after all.
    void avoid_zstd() { cluster_has_zstd_ = false; }

private:
    [[nodiscard]] snapshot::Layer pack(const Sink& sink, const Events& events, snapshot::Compression compression) const;

    bool cluster_has_zstd_;
    fs::path index_path_;
    snapshot::Scan scan_;
    snapshot::Update update_;
    std::optional<snapshot::Layer> archived_;
    Amount sent_;
};

}  // namespace jsub::backend
