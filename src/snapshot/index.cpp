#include "jsub/snapshot/index.hpp"

#include <fmt/chrono.h>
#include <fmt/compile.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <numeric>
#include <unordered_set>

#include "jsub/snapshot/reading.hpp"
#include "jsub/snapshot/sorted_search.hpp"

namespace jsub::snapshot {
namespace {

constexpr std::string_view index_header = "jsub index 2";
// This format did not note which files had been touched, so any of them may have been.
constexpr std::string_view first_index_header = "jsub index 1";
constexpr std::string_view index_footer = "end";

// Past these, a job would spend more on unpacking and deleting than a submit does on sending the rest again.
constexpr std::uint64_t tolerated_dropped_bytes = 8 << 20;
constexpr size_t tolerated_dropped_files = 2000;

// Each submit lists the touched files. Past this many, they are sent once more if that list is a large share of them.
constexpr size_t tolerated_touched_files = 2000;
constexpr std::uint64_t bytes_worth_one_listed_file = 64 << 10;

template <typename Number>
bool take_number(std::string_view& text, Number& number) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end == text.data() + text.size()) return false;
    text.remove_prefix(end - text.data() + 1);
    return true;
}

bool parse_record(std::string_view record, Index& index, bool may_be_touched) {
    const char kind = record.empty() ? '\0' : record.front();
    record.remove_prefix(kind == '\0' ? 0 : 1);
    if (kind == 'P') {
        Layer& layer = index.emplace_back();
        if (!take_number(record, layer.dropped_bytes)) return false;
        layer.archive = record;
        return true;
    }
    if (index.empty()) return false;
    if (kind == 'D') {
        index.back().dropped.emplace_back(record);
        return true;
    }
    Stamp stamp;
    const bool has_stamp = take_number(record, stamp.size) && take_number(record, stamp.mode) &&
                           take_number(record, stamp.inode) && take_number(record, stamp.modified_ns) &&
                           take_number(record, stamp.changed_ns);
    const size_t space = record.find(' ');
    if ((kind != 'F' && kind != 'T') || !has_stamp || space == std::string_view::npos) return false;
    index.back().files.push_back({std::string(record.substr(space + 1)), stamp, std::string(record.substr(0, space)),
                                  kind == 'T' || may_be_touched});
    return true;
}

// Refreshes the stamp if only that has changed.
bool is_unchanged(HashedFile& stored, const File& file, const fs::path& folder) {
    if (stored.stamp == file.stamp) return true;
    if (stored.stamp.size != file.stamp.size || stored.stamp.mode != file.stamp.mode) return false;
    const auto now = hash_file(folder, file.path);
    if (!now || now->hash != stored.hash || now->stamp.mode != stored.stamp.mode) return false;
    stored.is_touched = stored.is_touched || stored.stamp.modified_seconds() != now->stamp.modified_seconds();
    stored.stamp = now->stamp;
    return true;
}

std::uint64_t live_bytes(const Layer& layer) {
    return std::accumulate(layer.files.begin(), layer.files.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const HashedFile& file) { return sum + file.stamp.size; });
}

void retire_layers(Index& index) {
    std::erase_if(index, [](const Layer& layer) {
        const auto touched = static_cast<size_t>(std::ranges::count_if(layer.files, &HashedFile::is_touched));
        if (touched > tolerated_touched_files && touched * bytes_worth_one_listed_file > live_bytes(layer)) return true;
        return layer.files.empty() || layer.dropped.size() > tolerated_dropped_files ||
               layer.dropped_bytes > std::max(tolerated_dropped_bytes, live_bytes(layer));
    });
    if (index.size() < max_layers) return;
    // The lighter half goes into the next archive.
    while (index.size() > max_layers / 2) index.erase(std::ranges::min_element(index, {}, live_bytes));
}

// Returns the files that have only been rewritten.
std::vector<HashedFile> drop_changed_files(Index& index, const Scan& scan) {
    std::vector<HashedFile> rewritten;
    size_t next = 0;
    for (Layer& layer : index) {
        auto live_end = layer.files.begin();
        for (HashedFile& stored : layer.files) {
            const auto file = search_from(scan.files, stored.path, next);
            const std::int64_t known_change = stored.stamp.changed_ns;
            if (file != scan.files.end() && file->path == stored.path && is_unchanged(stored, *file, scan.folder)) {
                if (file->stamp.changed_ns > known_change) rewritten.push_back(stored);
                std::swap(*live_end++, stored);
            } else {
                layer.dropped_bytes += stored.stamp.size;
                layer.dropped.push_back(std::move(stored.path));
            }
        }
        layer.files.erase(live_end, layer.files.end());
    }
    return rewritten;
}

Update with_missing_files(Index kept, const Scan& scan) {
    std::vector<bool> is_kept(scan.files.size());
    size_t next = 0;
    for (const Layer& layer : kept) {
        for (const HashedFile& stored : layer.files)
            is_kept[search_from(scan.files, stored.path, next) - scan.files.begin()] = true;
    }
    Update update{std::move(kept), {}};
    for (size_t i = 0; i < scan.files.size(); ++i) {
        if (is_kept[i]) continue;
        update.to_send.push_back(scan.files[i]);
        update.bytes_to_send += scan.files[i].stamp.size;
    }
    return update;
}

}  // namespace

std::string format_index(const Index& index) {
    std::string text = std::string(index_header) + '\0';
    fmt::memory_buffer numbers;
    for (const Layer& layer : index) {
        text += fmt::format("P{} {}", layer.dropped_bytes, layer.archive) + '\0';
        for (const std::string& path : layer.dropped) text.append("D").append(path) += '\0';
        for (const auto& [path, stamp, hash, is_touched] : layer.files) {
            numbers.clear();
            fmt::format_to(fmt::appender(numbers), FMT_COMPILE("{}{} {} {} {} {} "), is_touched ? 'T' : 'F', stamp.size,
                           stamp.mode, stamp.inode, stamp.modified_ns, stamp.changed_ns);
            text.append(numbers.data(), numbers.size()).append(hash).append(" ").append(path) += '\0';
        }
    }
    return text.append(index_footer);
}

Index parse_index(std::string_view text) {
    const auto all = records(text, '\0');
    if (all.size() < 2 || all.back() != index_footer) return {};
    const bool is_first_format = all.front() == first_index_header;
    if (!is_first_format && all.front() != index_header) return {};
    Index index;
    const bool is_whole = std::all_of(all.begin() + 1, all.end() - 1, [&](std::string_view record) {
        // The first layer has nearly all of the files.
        if (index.size() == 1) index.front().files.reserve(all.size());
        return parse_record(record, index, is_first_format);
    });
    return is_whole ? std::move(index) : Index{};
}

Strings unpack_steps(const Index& index) {
    Strings steps;
    for (const Layer& layer : index) {
        steps.push_back(layer.archive);
        for (const std::string& path : layer.dropped) steps.push_back("./" + path);
    }
    return steps;
}

Strings touched_files(const Index& index) {
    Strings entries;
    for (const Layer& layer : index) {
        for (const HashedFile& file : layer.files) {
            if (file.is_touched && S_ISREG(file.stamp.mode))
                entries.push_back(fmt::format("{:%FT%T} ./{}", fmt::gmtime(file.stamp.modified_seconds()), file.path));
        }
    }
    return entries;
}

Strings folders_of(const Index& index) {
    std::unordered_set<std::string_view> folders = {""};
    for (const Layer& layer : index) {
        for (const HashedFile& file : layer.files) {
            const std::string_view path = file.path;
            size_t end = path.rfind('/');
            while (end != std::string_view::npos && end > 0 && folders.insert(path.substr(0, end + 1)).second)
                end = path.rfind('/', end - 1);
        }
    }
    return {folders.begin(), folders.end()};
}

Update plan_update(Index last, const Scan& scan) {
    drop_changed_files(last, scan);
    retire_layers(last);
    return with_missing_files(std::move(last), scan);
}

Update plan_least_update(Index last, const Scan& scan) {
    std::vector<HashedFile> rewritten = drop_changed_files(last, scan);
    std::erase_if(last, [](const Layer& layer) { return layer.files.empty(); });
    Update update = with_missing_files(std::move(last), scan);
    update.rewritten = std::move(rewritten);
    return update;
}

}  // namespace jsub::snapshot
