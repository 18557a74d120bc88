#include "jsub/ops/setup/environments.hpp"

#include <fmt/format.h>

#include <set>

#include "jsub/util/archive.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/http.hpp"

namespace jsub::ops {
namespace {

transport::Reply ask_about(backend::Cluster& cluster, const Strings& scripts, const std::string& name) {
    const config::Profile& profile = cluster.profile();
    transport::Request request{
        {"store", "runtime", "conda"},
        {{"conda", profile.conda_path()}, {"env_name", contains(name, "/") ? profile.in_home(name) : name}}};
    request.scripts.insert(request.scripts.end(), scripts.begin(), scripts.end());
    request.on_stream = [&](const std::string&, std::string_view text) { cluster.events().tool_output(text); };
    transport::Reply reply = cluster.call(request);
    check_environment_found(reply, name);
    return reply;
}

}  // namespace

void check_environment_found(const transport::Reply& reply, const std::string& name) {
    if (!reply.has("missing_environment")) return;
    Strings existing = backend::fields_of(reply["missing_environment"]);
    std::ranges::sort(existing);
    existing.erase(std::unique(existing.begin(), existing.end()), existing.end());
    const std::string known = existing.empty() ? "it has none" : "it has " + some_of(existing, 20);
    throw Error(
        Fault::failed, printable(fmt::format("the cluster has no environment '{}'; {}", name, known)),
        printable(did_you_mean(name, existing,
                               "`jsub env ls` lists them. jsub builds one for a job file that has `dependencies`.")));
}

std::vector<EnvironmentEntry> list_environments(backend::Cluster& cluster) {
    const Strings fields = backend::fields_of(ask_about(cluster, {"environments"}, "")["environments"]);
    std::vector<EnvironmentEntry> entries;
    std::set<std::string> seen;
    for (size_t i = 0; i + 4 < fields.size(); i += 5) {
        if (!seen.insert(fields[i] + fields[i + 2]).second) continue;
        entries.push_back(
            {fields[i], fields[i + 1], fields[i + 2], parse_number(fields[i + 3]).value_or(0), fields[i + 4]});
    }
    std::ranges::stable_sort(entries, std::greater<>(), &EnvironmentEntry::built);
    return entries;
}

std::vector<Package> list_packages(backend::Cluster& cluster, const std::string& name) {
    const transport::Reply reply = ask_about(cluster, {"environments"}, name);
    std::vector<Package> packages;
    const auto take_last = [](std::string& text) {
        std::string last = text.substr(text.rfind('-') + 1);
        text.resize(std::min(text.rfind('-'), text.size()));
        return last;
    };
    for (const char* section : {"conda_packages", "pip_packages"}) {
        for (std::string file : backend::fields_of(reply[section])) {
            const std::string build = section == std::string_view("pip_packages") ? "pip" : take_last(file);
            const std::string version = take_last(file);
            if (std::ranges::find(packages, file, &Package::name) == packages.end())
                packages.push_back({file, version, build});
        }
    }
    std::ranges::sort(packages, {}, &Package::name);
    return packages;
}

std::optional<std::string> remove_environment(backend::Cluster& cluster, const std::string& name) {
    if (name.empty() || name.starts_with('.') || contains(name, "/")) {
        throw Error(Fault::usage, fmt::format("'{}' is not the name of one of jsub's environments", name),
                    "`jsub env ls` lists them.");
    }
    const transport::Reply reply = ask_about(cluster, {"scheduler/queue", "build_lock", "remove_environment"}, name);
    return reply.has("kept_as") ? std::optional<std::string>(reply["kept_as"]) : std::nullopt;
}

void install_micromamba(backend::Cluster& cluster, const std::string& source) {
    const fs::path file = is_url(source) ? config::cache_folder() / "downloads/micromamba" : fs::path(source);
    if (is_url(source)) {
        fs::remove(file);
        http_download(source, file, [&](std::uint64_t done, std::uint64_t total) {
            cluster.events().progress("Fetching", done, total);
        });
    }
    std::optional<std::string> program = read_file(file);
    if (!program)
        throw Error(Fault::usage, "there is no file " + source, "Give a micromamba for Linux, as a file or a URL.");
    if (program->starts_with("BZh") || is_archive_name(source)) program = read_archive_member(file, "bin/micromamba");
    if (is_url(source)) fs::remove(file);
    if (!program)
        throw Error(Fault::usage, source + " holds no bin/micromamba", "Give the program itself, or its .tar.bz2.");

    transport::Request request{{"store", "install_micromamba"}, {{"size", std::to_string(program->size())}}};
    request.payload = [&](const Sink& sink) { sink(*program); };
    cluster.call(request);
}

}  // namespace jsub::ops
