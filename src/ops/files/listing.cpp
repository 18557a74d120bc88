#include "jsub/ops/files/listing.hpp"

#include <fmt/format.h>

#include <map>

#include "jsub/ops/completions.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/shell.hpp"

namespace jsub::ops {

transport::Reply query_path(backend::Cluster& cluster, const std::string& path, transport::Request request) {
    const std::string user_folder = cluster.profile().user_folder();
    const std::string resolved = cluster.profile().resolve(path, user_folder);
    request.scripts.insert(request.scripts.begin(), {"store", "paths"});
    request.inputs["path"] = resolved;
    transport::Reply reply = request.on_stream ? cluster.call_plainly(request) : cluster.query(request);
    if (!reply.has("missing")) return reply;

    Strings names = backend::fields_of(reply["missing"]);
    const fs::path missing = names.front();
    names.erase(names.begin());
    const std::string folder = missing.parent_path();
    const std::string shown = folder.starts_with(user_folder + '/') ? folder.substr(user_folder.size() + 1) : folder;
    const std::string listing = folder == user_folder ? "jsub ls" : "jsub ls " + shell_quote(shown);
    std::erase(names, missing.filename().string());
    std::string hint =
        did_you_mean(missing.filename().string(), names,
                     fmt::format("`{}` shows what is there. `jsub ps ID` names a job's own work folder.", listing));
    if (is_digits(path)) hint = fmt::format("For a job's results, run `jsub download -j {}`.", path);
    if (contains(path, "*")) hint = "Wildcards do not expand on the cluster. Name a file or a folder.";
    if (path.starts_with(home_folder().string() + '/')) hint += " For your home on the cluster, put the ~ in quotes.";
    throw Error(Fault::failed, fmt::format("there is no {} on {}", printable(resolved), cluster.profile().name),
                printable(hint));
}

std::vector<FileEntry> list_files(backend::Cluster& cluster, const std::string& path) {
    const transport::Reply reply = query_path(cluster, path, {{"list"}});
    std::map<std::string, std::string> targets;
    const Strings links = backend::fields_of(reply["links"]);
    for (size_t i = 0; i + 1 < links.size(); i += 2) targets[links[i]] = links[i + 1];

    const Strings linked_folders = backend::fields_of(reply["folder"]);
    std::vector<FileEntry> entries;
    for (const std::string_view record : records(reply["entries"], '\0')) {
        const auto fields = split(record, ' ', 4);
        if (fields.size() != 4) continue;
        const std::string name(fields[3]);
        entries.push_back({name.starts_with("./") ? name.substr(2) : path, std::string(fields[0]),
                           parse_number<std::uint64_t>(fields[1]).value_or(0), parse_number(fields[2]).value_or(0),
                           targets[name]});
    }
    std::ranges::sort(entries, {}, &FileEntry::name);
    Completions completions;
    for (const FileEntry& entry : entries)
        completions.push_back(
            {entry.name + (entry.mode.starts_with('d') || is_among("./" + entry.name, linked_folders) ? "/" : "")});
    if (reply.has("folder"))
        cache_completions(cluster.profile(), cluster.profile().resolve(path, cluster.profile().user_folder()),
                          completions);
    return entries;
}

void read_remote_file(backend::Cluster& cluster, const std::string& path, const Sink& sink) {
    transport::Request request{{"cat"}};
    request.on_stream = [&](const std::string&, std::string_view bytes) { sink(bytes); };
    query_path(cluster, path, request);
}

}  // namespace jsub::ops
