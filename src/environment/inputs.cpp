#include "jsub/environment/inputs.hpp"

#include <fmt/format.h>

#include "jsub/config/store.hpp"
#include "jsub/project/environment_files.hpp"
#include "jsub/project/project.hpp"
#include "jsub/snapshot/archive.hpp"
#include "jsub/snapshot/reading.hpp"
#include "jsub/util/error.hpp"

namespace jsub::environment {

void add_input_files(std::set<std::string>& paths, const fs::path& folder, const std::string& path) {
    // What a named link leads to goes along.
    if (fs::is_symlink(folder / path)) {
        paths.insert(path);
        const fs::path target = fs::read_symlink(folder / path);
        if (target.is_absolute())
            throw Error(Fault::usage,
                        fmt::format("the environment needs {}, a link that would lead nowhere on the cluster", path),
                        "Name the file itself, or make the link relative.");
        return add_input_files(paths, folder, project::path_in_project(folder, fs::path(path).parent_path(), target));
    }
    if (!fs::is_directory(folder / path)) {
        paths.insert(path);
        return;
    }
    for (auto entry = fs::recursive_directory_iterator(folder / path); entry != fs::recursive_directory_iterator();
         ++entry) {
        if (entry->path().filename() == ".git") {
            entry.disable_recursion_pending();
        } else if (entry->is_symlink() || entry->is_regular_file()) {
            paths.insert(entry->path().lexically_normal().lexically_relative(folder));
        }
    }
}

// An image may have gigabytes, so hashes are kept for as long as the stamps hold.
HashedInputs hash_inputs(const fs::path& folder, const std::set<std::string>& paths) {
    if (paths.empty()) return {};
    const fs::path cache = config::cache_folder() / "hashes" / project::project_key(folder);
    const std::string before = read_file(cache).value_or("");
    std::map<std::string, snapshot::HashedFile> known;
    for (const snapshot::Layer& layer : snapshot::parse_index(before)) {
        for (const snapshot::HashedFile& file : layer.files) known[file.path] = file;
    }
    snapshot::Layer now{"inputs"};
    HashedInputs hashes;
    for (const std::string& path : paths) {
        const bool is_known = known.contains(path) && known[path].stamp == snapshot::stamp_at(folder / path);
        const auto file = is_known ? known[path] : snapshot::hash_file(folder, path);
        if (!file) throw snapshot::ChangingFile(path);
        now.files.push_back(*file);
        hashes.emplace_back(path, file->hash);
    }
    if (const std::string after = snapshot::format_index({now}); after != before) replace_file(cache, after);
    return hashes;
}

void archive_inputs(const HashedInputs& inputs, const fs::path& folder, const Sink& sink,
                    const std::function<void(std::uint64_t, std::uint64_t)>& on_progress) {
    std::vector<snapshot::File> files;
    std::uint64_t total = 0;
    for (const auto& [path, hash] : inputs) {
        files.push_back({path, snapshot::stamp_at(folder / path)});
        total += files.back().stamp.size;
    }
    std::string last_piece;
    const Sink one_behind = [&](std::string_view bytes) { sink(std::exchange(last_piece, bytes)); };
    const snapshot::Layer sent =
        snapshot::write_archive(folder, files, one_behind, [&](std::uint64_t done) { on_progress(done, total); });
    for (size_t i = 0; i < inputs.size(); ++i) {
        if (i >= sent.files.size() || sent.files[i].hash != inputs[i].second)
            throw snapshot::ChangingFile(inputs[i].first);
    }
    sink(last_piece);
}

}  // namespace jsub::environment
