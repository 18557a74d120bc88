#pragma once

#include "jsub/backend/google/api.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/url.hpp"

namespace jsub::backend::google {

using Metadata = std::map<std::string, std::string>;

struct Object {
    /// As `config::buckets_folder` describes it. That of a folder ends in a slash.
    std::string path;
    std::uint64_t size = 0;
    std::string generation = {};
    std::string metageneration = {};
    /// A later time is a greater text.
    std::string created = {};
    std::int64_t updated = 0;
    Metadata metadata = {};

    [[nodiscard]] bool is_folder() const { return path.ends_with('/'); }
    [[nodiscard]] std::string name() const {
        return fs::path(is_folder() ? path.substr(0, path.size() - 1) : path).filename();
    }
    /// Empty if its metadata lacks that key.
    [[nodiscard]] std::string note(const std::string& key) const {
        return metadata.contains(key) ? metadata.at(key) : "";
    }
    /// Of the file that it was made from, if that is known.
    [[nodiscard]] std::int64_t modified_ns() const;
    [[nodiscard]] unsigned mode() const;
    [[nodiscard]] std::string link_target() const { return url_unescape(note("jsub-link")); }
};

class ReplacedObject : public Error {
public:
    using Error::Error;
};

/// Cloud Storage. Any number of threads may use it.
class Bucket {
public:
    explicit Bucket(Api& api) : api_(api) {}

    std::optional<Object> find(const std::string& path);

    /// All whose paths start with `prefix`, in order.
    std::vector<Object> list(const std::string& prefix);
    /// The same, with one entry for each folder in place of what is in it.
    std::vector<Object> list_top(const std::string& prefix);
    bool has_any(const std::string& prefix);

    std::optional<std::string> read(const std::string& path);
    /// A listing has brought the text along, if it is short.
    std::optional<std::string> read(const Object& object);
    /// Returns false if there is no such object. A range may lie past its end.
    bool read(const std::string& path, const Sink& sink, std::uint64_t from = 0, std::optional<std::uint64_t> to = {});
    /// Throws `ReplacedObject` if it is no longer as it was listed.
    void read_whole(const Object& object, const Sink& sink);

    void write(const std::string& path, std::string_view bytes, Metadata metadata = {});
    /// Writes it unless there is one, and returns what it then has.
    std::string claim(const std::string& path, std::string_view bytes, Metadata metadata = {});
    /// Stores a file or a link with its time and mode. Throws `snapshot::ChangingFile` if it does not hold still.
    void upload(const fs::path& file, const std::string& path, const std::function<void(size_t)>& on_bytes = {});
    void copy(const std::string& from, const std::string& to);

    /// Gives it a new time of update. Returns false if it is gone.
    bool touch(const Object& object);
    void remove(const std::string& path);
    /// Returns false if it has been replaced or touched since it was listed, and so stays.
    bool remove_if_unchanged(const Object& object);

private:
    using Reader = std::function<size_t(std::uint64_t offset, std::span<char> buffer)>;
    bool insert(const std::string& path, std::uint64_t size, const Reader& read, const Metadata& metadata,
                bool must_be_new);
    bool insert_text(const std::string& path, std::string_view bytes, Metadata metadata, bool must_be_new);
    std::vector<Object> list_with(const std::string& prefix, const std::string& query);

    Api& api_;
};

/// gs://BUCKET/NAME
std::string address_of(const std::string& path);

}  // namespace jsub::backend::google
