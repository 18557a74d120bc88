#pragma once

#include <set>

#include "jsub/backend/store.hpp"
#include "jsub/job/job.hpp"
#include "jsub/snapshot/index.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/text.hpp"

namespace jsub::ops {

/// The files that jsub has downloaded into a folder, as it left them. Losing this only makes it keep more files.
class DownloadRecord {
public:
    explicit DownloadRecord(fs::path folder);

    /// Those of the files whose local bytes the cluster never had: all but what jsub fetched here, or sent from here
    /// with the job, and that has not changed since.
    [[nodiscard]] std::set<std::string> own_files(const backend::ResultFiles& files, const job::Job& job) const;

    /// The files under `prefix` that came from one of these runs, and have not changed since.
    [[nodiscard]] Strings untouched_from(const Strings& tokens, const std::string& prefix) const;

    void add(const backend::ResultFiles& files, const std::string& token);
    void forget(const std::set<std::string>& paths);

private:
    void save() const;

    fs::path folder_;
    fs::path path_;
    /// By path. In place of a hash, each has the token of the run whose work folder it came from.
    std::map<std::string, snapshot::HashedFile> files_;
};

}  // namespace jsub::ops
