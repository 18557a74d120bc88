#include "jsub/backend/google/files.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/transfers.hpp"
#include "jsub/snapshot/ignore_rules.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"

namespace jsub::backend::google {
namespace {

constexpr int most_links = 20;

std::string place_of(const Cloud& cloud, const std::string& typed) {
    return (fs::path(cloud.profile.in_user_folder(typed)).lexically_normal() / "").parent_path();
}

[[noreturn]] void throw_missing(Cloud& cloud, const std::string& path) {
    Strings names;
    for (const Object& other : cloud.bucket.list_top(fs::path(path).parent_path() / "")) names.push_back(other.name());
    const bool is_of_job = path.starts_with(cloud.profile.run_folder(""));
    throw Error(
        Fault::not_found, printable(fmt::format("there is no {} on {}", address_of(path), cloud.profile.name)),
        printable(did_you_mean(
            fs::path(path).filename().string(), names,
            is_of_job
                ? "The bucket has only what a job has made or changed. `jsub download -j ID --code DIR` gets its code."
                : "`jsub ls` shows what is there.")));
}

// These two are there even while no object is in them.
bool is_always_there(const Cloud& cloud, const std::string& path) {
    return path == cloud.profile.user_folder() ||
           (path.starts_with(cloud.profile.run_folder("")) && path.ends_with("/work"));
}

// The file or the folder that a path leads to, by way of any links.
Object resolve(Cloud& cloud, std::string path) {
    for (int links = 0; links < most_links; ++links) {
        const auto object = cloud.bucket.find(path);
        if (object && object->link_target().empty()) return *object;
        if (!object && (is_always_there(cloud, path) || cloud.bucket.has_any(path + '/'))) return {path + '/'};
        if (!object) break;
        path = place_of(cloud, fs::path(path).parent_path() / object->link_target());
    }
    throw_missing(cloud, path);
}

FileEntry entry_of(const Object& object) {
    if (object.is_folder()) return {object.name(), "drwxr-xr-x", 0, 0, "", true};
    std::string mode = object.link_target().empty() ? "-rwxrwxrwx" : "lrwxrwxrwx";
    for (size_t bit = 0; bit < 9; ++bit) {
        if ((object.mode() & (0400U >> bit)) == 0) mode[bit + 1] = '-';
    }
    return {object.name(), mode, object.size, object.modified_ns() / 1'000'000'000, object.link_target()};
}

bool is_excluded(const snapshot::IgnoreRules& rules, std::string_view path) {
    for (size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
        if (rules.judge(path.substr(0, slash), true) == snapshot::Verdict::drop) return true;
    }
    return !path.empty() && !path.ends_with('/') && rules.judge(path, false) == snapshot::Verdict::drop;
}

}  // namespace

FileListing BucketFiles::list(const std::string& typed) {
    const Object found = resolve(*cloud_, place_of(*cloud_, typed));
    FileListing listing{{}, found.is_folder()};
    for (const Object& object : found.is_folder() ? cloud_->bucket.list_top(found.path) : std::vector{found}) {
        if (!found.is_folder() || object.path != found.path) listing.entries.push_back(entry_of(object));
    }
    if (!found.is_folder()) listing.entries.front().name = typed;
    std::ranges::sort(listing.entries, {}, &FileEntry::name);
    return listing;
}

void BucketFiles::read(const std::string& typed, const Sink& sink) {
    const Object found = resolve(*cloud_, place_of(*cloud_, typed));
    if (found.is_folder())
        throw Error(Fault::failed, printable(address_of(found.path)) + " is a folder",
                    "`jsub ls` shows what is in it.");
    cloud_->bucket.read_whole(found, sink);
}

RemotePath BucketFiles::prepare_upload(const std::string& typed, const std::string& name, bool into_folder,
                                       bool /*mirror*/) {
    const auto is_folder = [&](const std::string& path) {
        return is_always_there(*cloud_, path) || cloud_->bucket.has_any(path + '/');
    };
    std::string path = place_of(*cloud_, typed);
    if (into_folder || is_folder(path)) path += '/' + name;
    const std::string root = cloud_->path("");
    if (root.starts_with(path + '/') ||
        (path.starts_with(root) && !path.starts_with(cloud_->profile.user_folder() + '/')))
        throw Error(Fault::failed,
                    printable(fmt::format("an upload to {} would change jsub's own files", address_of(path))),
                    "Upload into your user folder.");
    RemotePath place{path, is_folder(path), 0, random_hex(12)};
    cloud_->bucket.write(cloud_->path("uploads/" + place.upload_id), path);
    return place;
}

void BucketFiles::note_unchanged(const RemotePath& uploaded) {
    cloud_->bucket.remove(cloud_->path("uploads/" + uploaded.upload_id));
}

RemotePath BucketFiles::prepare_download(const std::string& typed) {
    const std::string path = place_of(*cloud_, typed);
    const Object found = resolve(*cloud_, path);
    return {path, found.is_folder(), found.size};
}

Copied BucketFiles::upload(const Copy& copy, bool mirror) {
    return upload_files(*cloud_, copy, mirror);
}

Copied BucketFiles::download(const Copy& copy) {
    const Object found = resolve(*cloud_, copy.remote);
    if (!found.is_folder())
        return download_objects(*cloud_, {{copy.local.filename(), found}}, copy.local.parent_path(), {});
    const snapshot::IgnoreRules rules(join(copy.exclude, "\n"));
    Downloads wanted;
    for (const Object& object : cloud_->bucket.list(found.path)) {
        const std::string path = object.path.substr(found.path.size());
        if (!is_excluded(rules, path)) wanted[path] = object;
    }
    return download_objects(*cloud_, wanted, copy.local, {});
}

Copied BucketFiles::download_some(const Copy& copy, const Strings& paths, const std::set<std::string>& edited) {
    const std::string folder = fs::path(copy.remote) / "";
    const std::set<std::string_view> named(paths.begin(), paths.end());
    if (named.empty()) return {};
    const std::string_view shared(named.begin()->begin(), std::ranges::mismatch(*named.begin(), *named.rbegin()).in1);
    Downloads wanted;
    for (const Object& object : cloud_->bucket.list(folder + std::string(shared.substr(0, shared.rfind('/') + 1)))) {
        if (const std::string path = object.path.substr(folder.size()); named.contains(path)) wanted[path] = object;
    }
    return download_objects(*cloud_, wanted, copy.local, edited);
}

}  // namespace jsub::backend::google
