#include "jsub/backend/google/bucket.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "jsub/config/profile.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::backend::google {
namespace {

// An object's metadata may have 8 KiB.
constexpr size_t longest_text_in_metadata = 4096;

std::pair<std::string, std::string> bucket_and_name(const std::string& path) {
    const auto parts =
        split(std::string_view(path).substr(std::min(path.size(), config::buckets_folder.size())), '/', 2);
    if (!path.starts_with(config::buckets_folder) || parts.front().empty())
        throw Error(Fault::not_found, printable(path) + " is in no bucket",
                    "Give a path from your user folder, or gs://BUCKET/NAME.");
    return {url_escape(parts.front()), std::string(parts.size() > 1 ? parts.back() : "")};
}

std::string object_url(const std::string& path) {
    const auto [bucket, name] = bucket_and_name(path);
    return fmt::format("b/{}/o/{}", bucket, url_escape(name));
}

Object object_in(const Json& item) {
    return {fmt::format("{}{}/{}", config::buckets_folder, item.value("bucket", ""), item.value("name", "")),
            parse_number<std::uint64_t>(item.value("size", "")).value_or(0),
            item.value("generation", ""),
            item.value("metageneration", ""),
            item.value("timeCreated", ""),
            parse_time(item.value("updated", "")),
            item.value("metadata", Metadata{})};
}

std::string listing_url(const std::string& prefix) {
    const auto [bucket, name] = bucket_and_name(prefix);
    return fmt::format("b/{}/o?prefix={}", bucket, url_escape(name));
}

}  // namespace

std::int64_t Object::modified_ns() const {
    const std::int64_t second = parse_number(note("goog-reserved-file-mtime")).value_or(parse_time(created));
    return parse_number(note("jsub-modified")).value_or(second * 1'000'000'000);
}

unsigned Object::mode() const {
    const std::string digits = note("goog-reserved-posix-mode");
    unsigned mode = 0644;
    std::from_chars(digits.data(), digits.data() + digits.size(), mode, 8);
    return mode & 0777;
}

std::optional<Object> Bucket::find(const std::string& path) {
    if (bucket_and_name(path).second.empty()) return std::nullopt;
    const ApiReply reply = api_.call({Service::storage, "GET", object_url(path), {}, {404}});
    return reply.is_success() ? std::optional(object_in(reply.body)) : std::nullopt;
}

std::vector<Object> Bucket::list_with(const std::string& prefix, const std::string& query) {
    std::vector<Object> objects;
    const std::string top = config::buckets_folder + bucket_and_name(prefix).first + '/';
    api_.list(Service::storage, listing_url(prefix) + query, [&](const Json& page) {
        for (const Json& item : page.value("items", Json::array())) objects.push_back(object_in(item));
        for (const std::string& folder : page.value("prefixes", Strings{})) objects.push_back({top + folder});
    });
    return objects;
}

std::vector<Object> Bucket::list(const std::string& prefix) {
    return list_with(prefix, "");
}

std::vector<Object> Bucket::list_top(const std::string& prefix) {
    return list_with(prefix, "&delimiter=%2F");
}

bool Bucket::has_any(const std::string& prefix) {
    const ApiReply reply = api_.call({Service::storage, "GET", listing_url(prefix) + "&maxResults=1", {}, {404}});
    return reply.body.contains("items") || reply.body.contains("nextPageToken");
}

std::optional<std::string> Bucket::read(const std::string& path) {
    std::string bytes;
    return read(path, [&](std::string_view piece) { bytes += piece; }) ? std::optional(bytes) : std::nullopt;
}

std::optional<std::string> Bucket::read(const Object& object) {
    return object.size == 0 || object.metadata.contains("text") ? decode_base64(object.note("text"))
                                                                : read(object.path);
}

bool Bucket::read(const std::string& path, const Sink& sink, std::uint64_t from, std::optional<std::uint64_t> to) {
    return api_.call({.service = Service::storage,
                      .method = "GET",
                      .path = object_url(path) + "?alt=media",
                      .expected = {404, 416},
                      .sink = sink,
                      .from = from,
                      .to = to})
               .status != 404;
}

void Bucket::read_whole(const Object& object, const Sink& sink) {
    const std::string url = object_url(object.path) + "?alt=media&generation=" + object.generation;
    if (api_.call({.service = Service::storage, .method = "GET", .path = url, .expected = {404, 416}, .sink = sink})
            .status != 404)
        return;
    throw ReplacedObject(Fault::failed, printable(address_of(object.path)) + " was replaced while it was being read",
                         "Try again.");
}

bool Bucket::insert(const std::string& path, std::uint64_t size, const Reader& read, const Metadata& metadata,
                    bool must_be_new) {
    const auto [bucket, name] = bucket_and_name(path);
    if (Json::parse(dump(name)) != name || name.find_first_of("\r\n") != std::string::npos)
        throw Error(Fault::failed, printable(name) + " cannot be the name of an object",
                    "Rename it to one line of UTF-8.");
    const std::string boundary = random_hex(32);
    const std::string head = fmt::format(
        "--{0}\r\nContent-Type: application/json\r\n\r\n{1}\r\n--{0}\r\nContent-Type: application/octet-stream\r\n\r\n",
        boundary, dump({{"name", name}, {"metadata", metadata}}));
    const std::string tail = fmt::format("\r\n--{}--\r\n", boundary);
    const auto read_body = [&](std::uint64_t at, std::span<char> buffer) {
        if (at < head.size()) return head.copy(buffer.data(), buffer.size(), at);
        at -= head.size();
        if (at >= size) return tail.copy(buffer.data(), buffer.size(), at - size);
        return read(at, buffer.first(std::min<std::uint64_t>(buffer.size(), size - at)));
    };
    const std::string url =
        fmt::format("b/{}/o?uploadType=multipart{}", bucket, must_be_new ? "&ifGenerationMatch=0" : "");
    return api_
        .call({Service::storage,
               "POST",
               url,
               {},
               must_be_new ? std::vector<long>{412} : std::vector<long>{},
               "multipart/related; boundary=" + boundary,
               head.size() + size + tail.size(),
               read_body})
        .is_success();
}

bool Bucket::insert_text(const std::string& path, std::string_view bytes, Metadata metadata, bool must_be_new) {
    if (!bytes.empty() && bytes.size() <= longest_text_in_metadata) metadata["text"] = encode_base64(bytes);
    return insert(
        path, bytes.size(),
        [&](std::uint64_t at, std::span<char> buffer) { return bytes.copy(buffer.data(), buffer.size(), at); },
        metadata, must_be_new);
}

void Bucket::write(const std::string& path, std::string_view bytes, Metadata metadata) {
    insert_text(path, bytes, std::move(metadata), false);
}

std::string Bucket::claim(const std::string& path, std::string_view bytes, Metadata metadata) {
    return insert_text(path, bytes, std::move(metadata), true) ? std::string(bytes) : read(path).value_or("");
}

void Bucket::upload(const fs::path& file, const std::string& path, const std::function<void(size_t)>& on_bytes) {
    const snapshot::Stamp stamp = snapshot::stamp_at(file);
    Metadata metadata = {{"jsub-modified", std::to_string(stamp.modified_ns)},
                         {"goog-reserved-posix-mode", fmt::format("{:03o}", stamp.mode & 0777)}};
    if (S_ISLNK(stamp.mode)) {
        metadata["jsub-link"] = url_escape(fs::read_symlink(file).string());
        return write(path, "", metadata);
    }
    const Fd input(open(file.c_str(), O_RDONLY | O_CLOEXEC));
    if (!input) throw_errno("cannot read " + file.string());
    std::uint64_t furthest = 0;
    const auto read_piece = [&](std::uint64_t at, std::span<char> buffer) {
        const ssize_t count = pread(input.get(), buffer.data(), buffer.size(), static_cast<off_t>(at));
        if (count < 0) throw_errno("cannot read " + file.string());
        if (count == 0 || (at + count == stamp.size && snapshot::stamp_at(file) != stamp))
            throw snapshot::ChangingFile(file);
        if (on_bytes && at + count > furthest) on_bytes(at + count - furthest);
        furthest = std::max<std::uint64_t>(furthest, at + count);
        return static_cast<size_t>(count);
    };
    insert(path, stamp.size, read_piece, metadata, false);
}

void Bucket::copy(const std::string& from, const std::string& to) {
    api_.call({Service::storage, "POST", object_url(from) + "/copyTo/" + object_url(to)});
}

bool Bucket::touch(const Object& object) {
    return api_
        .call({Service::storage,
               "PATCH",
               object_url(object.path),
               {{"metadata", {{"used", std::to_string(unix_time())}}}},
               {404}})
        .is_success();
}

void Bucket::remove(const std::string& path) {
    api_.call({Service::storage, "DELETE", object_url(path), {}, {404}});
}

bool Bucket::remove_if_unchanged(const Object& object) {
    const std::string url = fmt::format("{}?ifGenerationMatch={}&ifMetagenerationMatch={}", object_url(object.path),
                                        object.generation, object.metageneration);
    return api_.call({Service::storage, "DELETE", url, {}, {404, 412}}).status != 412;
}

std::string address_of(const std::string& path) {
    return "gs://" + path.substr(config::buckets_folder.size());
}

}  // namespace jsub::backend::google
