#include "jsub/backend/google/environments.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/builds.hpp"
#include "jsub/backend/google/cleaning.hpp"
#include "jsub/backend/google/runs.hpp"
#include "jsub/backend/host/environments.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend::google {
namespace {

std::string key_of(const Object& build) {
    return build.name().substr(0, build.name().find(".build-"));
}

// The key that each stands for.
std::map<std::string, std::string> read_names(Cloud& cloud) {
    std::map<std::string, std::string> names;
    for (const Object& name : cloud.bucket.list(cloud.path("names/")))
        names[name.name()] = cloud.bucket.read(name).value_or("");
    return names;
}

void check_is_unused(Cloud& cloud, const std::vector<Object>& builds, const std::string& name) {
    for (const Run& run : read_runs(cloud, list_ids(cloud), true)) {
        if (!run.job || run.job->ended()) continue;
        const std::set<std::string> needed = needs_of(cloud, {run.id.token});
        if (std::ranges::any_of(builds, [&](const Object& build) { return needed.contains(build.path); }))
            throw Error(Fault::failed, printable(fmt::format("job {} uses the environment {}", run.id.id, name)),
                        "Wait for it, or cancel it.");
    }
}

}  // namespace

std::optional<Object> find_build(Cloud& cloud, const std::string& key) {
    const std::vector<Object> builds = cloud.bucket.list(cloud.path("envs/" + key + ".build-"));
    return builds.empty() ? std::nullopt : std::optional(std::ranges::max(builds, {}, &Object::created));
}

std::optional<Object> find_named_build(Cloud& cloud, const std::string& name) {
    return find_build(cloud, cloud.bucket.read(cloud.path("names/" + name)).value_or(name));
}

Error no_environment_named(Cloud& cloud, const std::string& name) {
    Strings names;
    for (const auto& [other, key] : read_names(cloud)) names.push_back(other);
    return missing_environment(name, names);
}

void BucketEnvironments::build(const BuildRequest& request) {
    build_on_vm(*cloud_, request);
}

std::vector<EnvironmentEntry> BucketEnvironments::list() {
    std::vector<Object> builds = cloud_->bucket.list(cloud_->path("envs/"));
    std::ranges::sort(builds, std::greater<>(), &Object::created);
    const auto names = read_names(*cloud_);
    std::vector<EnvironmentEntry> entries;
    for (const Object& build : builds) {
        EnvironmentEntry entry{"", key_of(build), build.path, parse_time(build.created),
                               url_unescape(build.note("description"))};
        if (std::ranges::count(entries, entry.key, &EnvironmentEntry::key) > 0) continue;
        for (const auto& [name, key] : names) {
            if (key != entry.key) continue;
            entry.name = name;
            entries.push_back(entry);
        }
        if (entry.name.empty()) entries.push_back(entry);
    }
    return entries;
}

std::vector<Package> BucketEnvironments::list_packages(const std::string& name) {
    const auto build = find_named_build(*cloud_, name);
    if (!build) throw no_environment_named(*cloud_, name);
    const std::string lines = cloud_->bucket.read(cloud_->path("packages/" + build->name())).value_or("");
    std::map<std::string_view, Strings> by_installer;
    for (const std::string_view line : records(lines))
        by_installer[split(line, ' ').front()].emplace_back(split(line, ' ').back());
    return parse_packages(by_installer["conda"], by_installer["pip"]);
}

std::optional<std::string> BucketEnvironments::remove(const std::string& name) {
    const auto names = read_names(*cloud_);
    const std::string key = names.contains(name) ? names.at(name) : name;
    const std::vector<Object> builds = cloud_->bucket.list(cloud_->path("envs/" + key + ".build-"));
    if (builds.empty()) throw no_environment_named(*cloud_, name);
    Strings others;
    for (const auto& [other, its_key] : names) {
        if (its_key == key && other != name) others.push_back(other);
    }
    if (name != key && !others.empty()) {
        cloud_->bucket.remove(cloud_->path("names/" + name));
        return others.front();
    }
    check_is_unused(*cloud_, builds, name);
    others.push_back(name);
    for (const std::string& other : others) cloud_->bucket.remove(cloud_->path("names/" + other));
    remove_objects(*cloud_, builds, true);
    return std::nullopt;
}

std::string BucketEnvironments::add_tool(const std::string& name, const std::string& program) {
    if (!program.starts_with("\177ELF") && !program.starts_with("#!"))
        throw Error(Fault::usage, fmt::format("this {} is no program for Linux", name),
                    "Give its build for Linux on x86_64.");
    cloud_->bucket.write(cloud_->path("bin/" + name), program, {{"goog-reserved-posix-mode", "755"}});
    return cloud_->path("bin/" + name);
}

}  // namespace jsub::backend::google
