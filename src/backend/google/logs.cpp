#include "jsub/backend/google/logs.hpp"

#include "jsub/backend/google/runs.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/parallel.hpp"

namespace jsub::backend::google {
namespace {

constexpr size_t few_objects = 32;
// This much of each of several logs is fetched side by side, and held in memory.
constexpr std::uint64_t first_piece = 256 << 10;

// Passes on each log from its offset to the end that its object has, one log after the other.
void pass_on(Cloud& cloud, const std::vector<std::optional<Object>>& objects, std::vector<std::uint64_t>& offsets,
             const LogPieceSink& sink) {
    for (size_t first = 0; first < objects.size(); first += few_objects) {
        Strings pieces(std::min(few_objects, objects.size() - first));
        in_parallel(pieces.size(), [&](size_t i) {
            const auto& object = objects[first + i];
            const std::uint64_t from = offsets[first + i];
            if (!object || object->size <= from) return;
            if (object->metadata.contains("text")) {
                pieces[i] = cloud.bucket.read(*object).value_or("").substr(from);
            } else {
                cloud.bucket.read(
                    object->path, [&](std::string_view bytes) { pieces[i] += bytes; }, from,
                    std::min(object->size, from + first_piece));
            }
        });
        for (size_t index = first; index < first + pieces.size(); ++index) {
            const auto& object = objects[index];
            if (!object) continue;
            const Sink pass = [&](std::string_view bytes) {
                offsets[index] += bytes.size();
                sink(index, false, bytes);
            };
            pass(pieces[index - first]);
            if (offsets[index] < object->size) cloud.bucket.read(object->path, pass, offsets[index], object->size);
        }
    }
}

std::uint64_t start_of_last_lines(Cloud& cloud, const Object& log, size_t lines) {
    if (lines == 0) return log.size;
    // The line end that is the last byte starts no line.
    for (std::uint64_t end = log.size - std::min<std::uint64_t>(log.size, 1), length = 1 << 16; end > 0;
         length = std::min(2 * length, 32 * first_piece)) {
        const std::uint64_t start = end - std::min(end, length);
        std::string piece;
        cloud.bucket.read(
            log.path, [&](std::string_view bytes) { piece += bytes; }, start, end);
        for (size_t at = piece.size(); at-- > 0;) {
            if (piece[at] == '\n' && --lines == 0) return start + at + 1;
        }
        end = start;
    }
    return 0;
}

bool has_changed(Cloud& cloud, const Status& status) {
    Strings stamps(status.tokens.size());
    in_parallel(stamps.size(), [&](size_t i) { stamps[i] = stamp_of_run(cloud, status.tokens[i]); });
    return join(stamps, "") != status.stamp;
}

}  // namespace

std::vector<std::optional<Object>> find_all(Cloud& cloud, const Strings& paths) {
    std::map<std::string, std::vector<size_t>> by_folder;
    for (size_t i = 0; i < paths.size(); ++i) {
        if (paths[i].starts_with(config::buckets_folder)) by_folder[fs::path(paths[i]).parent_path()].push_back(i);
    }
    std::vector<std::optional<Object>> found(paths.size());
    std::vector<std::function<void()>> requests;
    for (const auto& entry : by_folder) {
        const std::vector<size_t>& indexes = entry.second;
        if (indexes.size() <= few_objects) {
            for (const size_t i : indexes) requests.emplace_back([&, i] { found[i] = cloud.bucket.find(paths[i]); });
            continue;
        }
        requests.emplace_back([&] {
            const auto [low, high] =
                std::ranges::minmax(indexes, {}, [&](size_t i) -> const std::string& { return paths[i]; });
            const std::string prefix(paths[low].begin(), std::ranges::mismatch(paths[low], paths[high]).in1);
            std::map<std::string, Object> listed;
            for (const Object& object : cloud.bucket.list_top(prefix)) listed[object.path] = object;
            for (const size_t i : indexes) {
                if (listed.contains(paths[i])) found[i] = listed.at(paths[i]);
            }
        });
    }
    in_parallel(requests);
    return found;
}

std::vector<std::uint64_t> read_ends(Cloud& cloud, const Strings& paths, size_t lines, const LogPieceSink& sink) {
    const auto objects = find_all(cloud, paths);
    std::vector<std::uint64_t> offsets(paths.size());
    in_parallel(paths.size(), [&](size_t i) {
        if (const auto& log = objects[i]) offsets[i] = start_of_last_lines(cloud, *log, lines);
    });
    pass_on(cloud, objects, offsets, sink);
    return offsets;
}

void follow_logs(Cloud& cloud, const LogQuery& query, const LogPieceSink& sink) {
    std::vector<std::uint64_t> offsets = query.offsets;
    for (const auto end = Clock::now() + query.duration;;) {
        const auto objects = find_all(cloud, query.paths);
        for (size_t i = 0; i < objects.size(); ++i) {
            if (const auto& log = objects[i]; log && log->size < offsets[i]) {
                offsets[i] = 0;
                sink(i, true, "");
            }
        }
        pass_on(cloud, objects, offsets, sink);
        if (Clock::now() >= end || (query.until_changed != nullptr && has_changed(cloud, *query.until_changed))) return;
        // Each request costs money, so a longer wait asks less often.
        pause_for(std::chrono::milliseconds(query.duration) / 10);
    }
}

}  // namespace jsub::backend::google
