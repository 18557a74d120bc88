#include "jsub/backend/host/replaced_files.hpp"

#include "jsub/backend/kept_files.hpp"

namespace jsub::backend {

RsyncProgress download_keeping_edits(Host& host, RsyncJob job, const fs::path& folder,
                                     const std::set<std::string>& edited) {
    RsyncProgress progress;
    keep_edits(folder, edited, host.events(), [&](const fs::path& backups) {
        job.options.insert(job.options.end(), {"--backup", "--backup-dir=" + backups.filename().string()});
        progress = run_rsync(host, job);
    });
    return progress;
}

RsyncProgress upload_keeping_newer(Host& host, const RsyncJob& job) {
    // The first run skips the newer files, so the second has only those to replace.
    RsyncJob older = job;
    older.options.emplace_back("--update");
    RsyncProgress total = run_rsync(host, older);

    const std::string suffix = suffix_for_newer_files();
    RsyncJob newer = job;
    std::erase(newer.options, "--delete-after");
    newer.options.insert(newer.options.end(), {"--backup", "--suffix=" + suffix});
    const RsyncProgress replaced = run_rsync(host, newer);
    note_newer_files(replaced.files, suffix, host.events());
    return total += replaced;
}

}  // namespace jsub::backend
