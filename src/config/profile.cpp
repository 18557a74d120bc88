#include "jsub/config/profile.hpp"

#include "jsub/config/settings.hpp"
#include "jsub/util/display.hpp"

namespace jsub::config {
namespace {

bool is_at_or_under(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// Drops empty and `.` parts. `..` stays, since only the cluster knows where it leads.
std::string tidy_path(std::string_view path) {
    std::string tidy;
    for (const std::string_view part : split(path, '/')) {
        if (!part.empty() && part != ".") tidy.append("/").append(part);
    }
    if (path.starts_with('~')) return tidy.substr(1);
    return tidy.empty() ? "/" : tidy;
}

}  // namespace

std::string Profile::resolve(std::string_view path, const std::string& base) const {
    if (is_on_google() && path.starts_with("gs://")) return tidy_path(buckets_folder + std::string(path.substr(5)));
    const std::string own_home = is_on_google()       ? buckets_folder + bucket + "/jsub/user"
                                 : found.home.empty() ? "~"
                                                      : found.home;
    // An unquoted `~` arrives as this machine's home.
    for (const std::string_view alias : {std::string_view("~"), std::string_view(found.foreign_home)}) {
        if (!alias.empty() && is_at_or_under(path, alias))
            return tidy_path(own_home + std::string(path.substr(alias.size())));
    }
    return tidy_path(path.starts_with('/') ? std::string(path) : base + '/' + std::string(path));
}

std::string Profile::root_folder() const {
    return in_home(get_setting(*this, "root").front());
}

std::string Profile::user_folder() const {
    return resolve(userdir.empty() ? "user" : userdir, root_folder());
}

std::uint64_t Profile::size_limit() const {
    return parse_size(get_setting(*this, "max_size").front()).value();
}

std::uint64_t Profile::file_limit() const {
    return parse_number<std::uint64_t>(get_setting(*this, "max_files").front()).value();
}

Profile built_in_profile() {
    Profile profile;
    profile.name = built_in_name;
    return profile;
}

bool is_version(std::string_view text) {
    return std::ranges::all_of(split(text, '.', 3), is_digits);
}

}  // namespace jsub::config
