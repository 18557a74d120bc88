#include "jsub/backend/snapshot_upload.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/config/store.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/contents.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend {

std::string describe_sending(const Amount& sent, const Amount& project) {
    if (sent.files == 0) return project.files == 0 ? "no files" : "no files, since none has changed";
    const std::string amount = fmt::format("{} ({})", count_of(sent.files, "file"), format_size(sent.bytes));
    return sent.files >= project.files ? amount : fmt::format("{} of {}", amount, project.files);
}

snapshot::Scan scan_for(const config::Profile& profile, const fs::path& folder, const Strings& withheld,
                        const std::function<Strings()>& known_folders) {
    return snapshot::scan_project(folder, {profile.size_limit(), profile.file_limit()},
                                  config::cache_folder() / "empty.git", withheld, known_folders);
}

SnapshotUpload::SnapshotUpload(const fs::path& folder, const config::Profile& profile, const Strings& withheld)
    : index_path_(cache_folder_of(profile) / "snapshots" / project::project_key(folder)) {
    snapshot::Index last;
    scan_ = scan_for(profile, folder, withheld, [&] {
        last = snapshot::parse_index(read_file(index_path_).value_or(""));
        return snapshot::folders_of(last);
    });
    // Unpacking such a layer would touch the file, even if only to delete it again.
    std::erase_if(last, [&](const snapshot::Layer& layer) {
        return std::ranges::any_of(withheld, [&](const std::string& path) {
            return is_among(path, layer.dropped) ||
                   std::ranges::find(layer.files, path, &snapshot::HashedFile::path) != layer.files.end();
        });
    });
    update_ = snapshot::plan_update(std::move(last), scan_);
    // Reading every file would slow each submit, so only new bytes are looked into.
    if (snapshot::inspect_contents(scan_, to_send())) update_ = snapshot::plan_update(std::move(update_.kept), scan_);
}

std::string SnapshotUpload::digest() const {
    // A sum needs no order, and so no sorting.
    size_t sum = 0;
    std::string text;
    const auto add = [&](const snapshot::HashedFile& file) {
        sum +=
            std::hash<std::string>()(text.assign(file.hash).append(std::to_string(file.stamp.mode)).append(file.path));
    };
    for (const snapshot::Layer& layer : update_.kept) std::ranges::for_each(layer.files, add);
    if (archived_) {
        std::ranges::for_each(archived_->files, add);
    } else {
        for (const snapshot::File& file : to_send())
            add(snapshot::hash_file(scan_.folder, file.path).value_or(snapshot::HashedFile{}));
    }
    return std::to_string(sum) + join(scan_.empty_folders, "\n");
}

std::string SnapshotUpload::write_archive(const Sink& sink, const Events& events, snapshot::Compression compression) {
    const auto on_progress = [&](std::uint64_t done) { events.progress("Sending", done, update_.bytes_to_send); };
    // A job unpacks them in this order, so an older file does not come out newer.
    std::ranges::stable_sort(update_.to_send, {}, [](const snapshot::File& file) { return file.stamp.modified_ns; });
    archived_.reset();
    return archived_.emplace(snapshot::write_archive(scan_.folder, to_send(), sink, on_progress, compression)).archive;
}

void SnapshotUpload::save_index() {
    if (archived_) update_.kept.push_back(*archived_);
    save_to_cache(index_path_, snapshot::format_index(update_.kept));
    if (archived_) update_.kept.pop_back();
}

void SnapshotUpload::confirm_delivery() {
    if (!archived_) return;
    sent_.files += archived_->files.size();
    sent_.bytes += std::exchange(update_.bytes_to_send, 0);
    update_.kept.push_back(*std::exchange(archived_, std::nullopt));
    update_.to_send.clear();
}

void SnapshotUpload::forget(const Strings& archives) {
    std::erase_if(update_.kept, [&](const snapshot::Layer& layer) { return is_among(layer.archive, archives); });
    update_ = snapshot::plan_update(std::move(update_.kept), scan_);
}

}  // namespace jsub::backend
