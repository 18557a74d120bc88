#include "jsub/workflow/shipment.hpp"

#include "jsub/config/store.hpp"
#include "jsub/workflow/project.hpp"

namespace jsub::workflow {

Shipment::Shipment(const fs::path& folder, const config::Profile& profile, const Strings& withheld)
    : index_path_(cache_folder_of(profile) / "snapshots" / project_key(folder)),
      scan_(snapshot::scan_project(folder, {profile.size_limit(), profile.file_limit()},
                                   config::cache_folder() / "empty.git", withheld)) {
    snapshot::Index last = snapshot::parse_index(read_file(index_path_).value_or(""));
    // Unpacking such a layer would touch the file, even if only to delete it again.
    std::erase_if(last, [&](const snapshot::Layer& layer) {
        return std::ranges::any_of(withheld, [&](const std::string& path) {
            return is_among(path, layer.dropped) ||
                   std::ranges::find(layer.files, path, &snapshot::PackedFile::path) != layer.files.end();
        });
    });
    update_ = snapshot::plan_update(std::move(last), scan_);
}

void Shipment::load(remote::Request& request, const Events& events) {
    request.inputs["snapshot"] = snapshot::unpack_steps(update_.kept);
    request.inputs["has_pack"] = flag(!to_send().empty());
    request.payload = [this, &events](const Sink& sink) {
        packed_.reset();
        if (to_send().empty()) return;
        snapshot::Layer layer = snapshot::write_pack(scan_.folder, to_send(), sink, [&](std::uint64_t done) {
            events.progress("Sending", done, update_.bytes_to_send);
        });
        sink(layer.pack);
        packed_ = std::move(layer);
    };
}

void Shipment::mark_delivered() {
    if (packed_) {
        sent_.files += packed_->files.size();
        sent_.bytes += update_.bytes_to_send;
        update_.kept.push_back(*std::exchange(packed_, std::nullopt));
        update_.to_send.clear();
    }
    try {
        replace_file(index_path_, snapshot::format_index(update_.kept));
    } catch (const Error&) {
        // The job may be queued by now. A stale cache only costs the next submit more bytes.
    }
}

void Shipment::forget(const Strings& packs) {
    std::erase_if(update_.kept, [&](const snapshot::Layer& layer) { return is_among(layer.pack, packs); });
    update_ = snapshot::plan_update(std::move(update_.kept), scan_);
}

}  // namespace jsub::workflow
