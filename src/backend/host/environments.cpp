#include "jsub/backend/host/environments.hpp"

#include <fmt/format.h>

#include "jsub/backend/host/builds.hpp"
#include "jsub/util/display.hpp"

namespace jsub::backend {
namespace {

// Takes the last of the parts between dashes off a package's file name.
std::string take_last_part(std::string& name) {
    std::string last = name.substr(name.rfind('-') + 1);
    name.resize(std::min(name.rfind('-'), name.size()));
    return last;
}

}  // namespace

Error missing_environment(const std::string& name, Strings existing) {
    std::ranges::sort(existing);
    existing.erase(std::unique(existing.begin(), existing.end()), existing.end());
    const std::string known = existing.empty() ? "it has none" : "it has " + some_of(existing, 20);
    return {Fault::not_found, printable(fmt::format("the cluster has no environment '{}'; {}", name, known)),
            printable(did_you_mean(
                name, existing, "`jsub env ls` lists them. jsub builds one for a job file that has `dependencies`."))};
}

std::vector<Package> parse_packages(const Strings& of_conda, const Strings& of_pip) {
    std::vector<Package> packages;
    const auto add = [&](std::string file, bool is_pips) {
        const std::string build = is_pips ? "pip" : take_last_part(file);
        const std::string version = take_last_part(file);
        if (std::ranges::find(packages, file, &Package::name) == packages.end())
            packages.push_back({file, version, build});
    };
    for (const std::string& file : of_conda) add(file, false);
    for (const std::string& file : of_pip) add(file, true);
    std::ranges::sort(packages, {}, &Package::name);
    return packages;
}

std::string environment_name(const config::Profile& profile, const std::string& name) {
    return contains(name, "/") ? profile.in_home(name) : name;
}

void HostEnvironments::build(const BuildRequest& request) {
    build_on_host(*host_, request);
}

std::vector<EnvironmentEntry> HostEnvironments::list() {
    const Strings fields =
        host_->run_logged_in(calls::ListEnvironments{.conda = host_->profile().conda_path()}).environments;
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

std::vector<Package> HostEnvironments::list_packages(const std::string& name) {
    const config::Profile& profile = host_->profile();
    const auto reply = host_->run_logged_in(
        calls::ListPackages{.conda = profile.conda_path(), .env_name = environment_name(profile, name)});
    if (reply.missing_environment) throw missing_environment(name, *reply.missing_environment);

    return parse_packages(reply.conda_packages, reply.pip_packages);
}

std::optional<std::string> HostEnvironments::remove(const std::string& name) {
    const auto reply = host_->run_logged_in(
        calls::RemoveEnvironment{.conda = host_->profile().conda_path(), .env_name = name}, host_->showing_output());
    if (reply.missing_environment) throw missing_environment(name, *reply.missing_environment);
    return reply.kept_as;
}

std::string HostEnvironments::add_tool(const std::string& name, const std::string& program) {
    host_->run_logged_in(calls::InstallTool{.name = name, .size = std::ssize(program)},
                         {.payload = [&](const Sink& sink) { sink(program); }});
    return host_->profile().root_folder() + "/bin/" + name;
}

}  // namespace jsub::backend
