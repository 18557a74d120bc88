#include "jsub/ops/submit/datasets.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "jsub/config/store.hpp"
#include "jsub/jobfile/hub_address.hpp"
#include "jsub/ops/files/listing.hpp"
#include "jsub/ops/submit/hub_datasets.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/transport/http.hpp"
#include "jsub/util/archive.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/shell.hpp"
#include "jsub/util/url.hpp"

namespace jsub::ops {
namespace {

std::string suggest_dataset(const std::string& name, Strings existing, const std::string& if_none) {
    std::erase(existing, name);
    const Strings near = near_words(name, existing);
    if (!near.empty()) return printable(fmt::format("Did you mean {}?", join(near, " or ")));
    return existing.empty() ? if_none : printable(fmt::format("There are {}.", some_of(existing, 20)));
}

// A catalogue has no listing, but its folder has.
Strings names_in_dataset_folder(backend::Cluster& cluster) {
    Strings names;
    try {
        for (const backend::FileEntry& entry :
             list_files(cluster, cluster.profile().in_home(cluster.profile().dataset_dir)))
            names.push_back(entry.name);
    } catch (const Error& error) {
        if (error.fault() == Fault::interrupted) throw;
    }
    return names;
}

std::string ask_catalogue(backend::Cluster& cluster, const std::string& name) {
    const config::Profile& profile = cluster.profile();
    const std::string& address = profile.dataset_catalog;
    const std::string catalogue = shown_url(address);
    const transport::HttpReply reply =
        transport::http_get(address + (address.ends_with('/') ? "" : "/") + url_escape(name));
    if (reply.status == 404) {
        throw Error(Fault::failed, fmt::format("the catalogue at {} has no dataset '{}'", catalogue, name),
                    suggest_dataset(name, names_in_dataset_folder(cluster), "Check the name with the site."));
    }
    const auto entry = nlohmann::json::parse(reply.body, nullptr, false);
    const std::string path = entry.is_object() && entry.contains("path") && entry["path"].is_string()
                                 ? entry["path"].get<std::string>()
                                 : "";
    const bool stays_inside = path.find_first_not_of("/.") != std::string::npos && !is_among("..", split(path, '/'));
    if (reply.status != 200 || !stays_inside) {
        throw Error(Fault::failed,
                    fmt::format("the catalogue at {} answered {} for '{}'", catalogue,
                                reply.status != 200 ? fmt::format("with status {}", reply.status)
                                                    : "with no path under dataset_dir",
                                name),
                    fmt::format("Try again later, or give the place yourself: {{name: {}, path: PATH}}.", name));
    }
    const std::string folder = profile.in_home(profile.dataset_dir);
    return profile.in_home(path.starts_with(folder + '/') ? path : folder + '/' + path);
}

void fetch_verified(const jobfile::Dataset& dataset, const fs::path& file, const backend::Events& events) {
    const auto checksum = [&] {
        return snapshot::hash_file(file.parent_path(), file.filename()).value_or(snapshot::HashedFile{}).hash;
    };
    const bool was_begun = fs::exists(file);
    if (was_begun && checksum() == dataset.sha256) return;
    events.note(fmt::format("Fetching the dataset {}; later submits reuse it.", printable(dataset.name)));
    transport::http_download(
        dataset.url, file, [&](std::uint64_t done, std::uint64_t total) { events.progress("Fetching", done, total); });
    const std::string found = checksum();
    if (found == dataset.sha256) return;

    fs::remove(file);
    // The part from before may have been of another file.
    if (was_begun) return fetch_verified(dataset, file, events);
    throw Error(Fault::failed,
                fmt::format("the dataset '{}' has the wrong checksum\n  expected {}\n  got      {}", dataset.name,
                            dataset.sha256, found),
                "Check `url` and `sha256`. If you trust what came, put its checksum in the job file.");
}

// The download stays, so that the next submit need not repeat it.
[[noreturn]] void propose_checksum(const jobfile::Dataset& dataset, const backend::Events& events) {
    const fs::path folder = config::cache_folder() / "downloads";
    const fs::path file = folder / ("unchecked-" + short_hash(dataset.url));
    const Fd only_fetcher = lock(file.string() + ".lock");
    // With no checksum to tell, a part from before may be of another file.
    fs::remove(file);
    events.note(fmt::format("Fetching the dataset {}, to find its checksum.", printable(dataset.name)));
    transport::http_download(
        dataset.url, file, [&](std::uint64_t done, std::uint64_t total) { events.progress("Fetching", done, total); });
    const std::string sum = snapshot::hash_file(folder, file.filename()).value_or(snapshot::HashedFile{}).hash;
    const std::string size = format_size(fs::file_size(file));
    fs::rename(file, folder / sum);
    throw Error(Fault::usage,
                printable(fmt::format("the dataset '{}' needs a checksum beside its `url`", dataset.name)),
                fmt::format("If you trust the {} that came just now, add this line:\n  sha256: {}", size, sum));
}

// The same bytes are another dataset if they are unpacked, or kept under another name.
std::string stored_name(const jobfile::Dataset& dataset) {
    const std::string name = url_file_name(dataset.url);
    return is_archive_name(name) ? dataset.sha256 : dataset.sha256 + '-' + short_hash(name);
}

// The laptop fetches, since many clusters cannot reach the outside.
void relay_dataset(backend::Cluster& cluster, const jobfile::Dataset& dataset) {
    const fs::path download = config::cache_folder() / "downloads" / dataset.sha256;
    const Fd only_fetcher = lock(download.string() + ".lock");
    const std::string name = url_file_name(dataset.url);
    if (cluster.store().has_dataset(stored_name(dataset))) return;
    fetch_verified(dataset, download, cluster.events());
    fs::path file = download;
    // A name such as .npz may be a zip that is meant to stay whole. One such as `download` says nothing.
    const bool unpacks = is_archive_name(name) || (!contains(name, ".") && is_archive(download));
    if (unpacks && !name.ends_with(".tar") && !name.ends_with("gz")) convert_to_tar_gz(download, file += ".tar.gz");
    const std::string file_name = name.find_first_not_of('.') == std::string::npos ? dataset.name : name;
    cluster.store().add_dataset(stored_name(dataset), file, unpacks ? std::nullopt : std::optional(file_name));
    for (const fs::path& spent : {download, file}) fs::remove(spent);
}

}  // namespace

Strings locate_datasets(backend::Cluster& cluster, const std::vector<jobfile::Dataset>& datasets) {
    const config::Profile& profile = cluster.profile();
    Strings paths;
    for (const jobfile::Dataset& dataset : datasets) {
        if (jobfile::is_hub_address(dataset.url)) {
            paths.push_back(hub_dataset_path(cluster, dataset));
        } else if (!dataset.url.empty()) {
            if (dataset.sha256.empty()) propose_checksum(dataset, cluster.events());
            paths.push_back(cluster.store().dataset_path(stored_name(dataset)));
        } else if (dataset.path.starts_with("gs://") && !profile.is_on_google()) {
            throw NoSuchDataset(Fault::failed,
                                printable(fmt::format("{} cannot read {}, since it is not on Google Cloud",
                                                      profile.name, dataset.path)),
                                "Upload a copy, and give that as the dataset's `path`.");
        } else if (!dataset.path.empty()) {
            std::string path = dataset.path;
            for (const char* name : {"${JSUB_USERDIR}", "${TACC_USERDIR}", "$JSUB_USERDIR", "$TACC_USERDIR"})
                path = replace_all(path, name, profile.user_folder());
            paths.push_back(profile.in_user_folder(path));
        } else if (!profile.dataset_catalog.empty()) {
            paths.push_back(ask_catalogue(cluster, dataset.name));
        } else {
            paths.push_back(profile.in_home(profile.dataset_dir) + '/' + dataset.name);
        }
    }
    return paths;
}

void supply_dataset(backend::Cluster& cluster, const std::vector<jobfile::Dataset>& datasets,
                    const backend::DatasetMissing& reported) {
    const auto missing = std::ranges::find(datasets, reported.name, &jobfile::Dataset::name);
    if (missing != datasets.end() && jobfile::is_hub_address(missing->url)) return fetch_hub_dataset(cluster, *missing);
    if (missing != datasets.end() && !missing->url.empty()) return relay_dataset(cluster, *missing);

    const fs::path path = reported.path;
    if (missing != datasets.end() && !missing->path.empty() && fs::exists(missing->path)) {
        throw NoSuchDataset(
            Fault::failed,
            printable(fmt::format("the dataset's path {} is on this machine, and not on the cluster", missing->path)),
            printable(fmt::format("Run `jsub upload {}`, and give `path: {}`.", shell_quote(missing->path),
                                  path.filename().string())));
    }
    throw NoSuchDataset(
        Fault::failed,
        printable(fmt::format("there is no dataset '{}' in {}", path.filename().string(), path.parent_path().string())),
        suggest_dataset(path.filename(), reported.neighbours,
                        "That folder is empty or missing. Check `path`, or the profile's dataset_dir."));
}

std::string describe_upload(const project::Upload& upload) {
    if (upload.number == 0) return "before any upload by jsub";
    return fmt::format("as of upload {}, on {:%Y-%m-%d %H:%M}", upload.number, local_time(upload.time));
}

Strings notes_on_uploads(const project::Project& project) {
    Strings notes;
    for (size_t i = 0; project.frozen && i < project.frozen->uploads_now.size(); ++i) {
        const project::Upload& now = project.frozen->uploads_now[i];
        if (now.number == project.frozen->uploads_then.at(i).number) continue;
        notes.push_back(
            printable(fmt::format("The dataset {} was uploaded anew on {:%Y-%m-%d %H:%M}, after job {} was submitted.",
                                  project.spec.datasets.at(i).name, local_time(now.time), project.earlier_id)));
    }
    return notes;
}

}  // namespace jsub::ops
