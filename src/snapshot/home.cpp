#include "jsub/snapshot/home.hpp"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

namespace jsub::snapshot {

bool is_home_or_above(const fs::path& folder) {
    std::vector<fs::path> homes = {home_folder(), "/home", "/Users"};
    struct stat status {};
    for (const uid_t user : {getuid(), stat(folder.c_str(), &status) == 0 ? status.st_uid : getuid()}) {
        if (const passwd* entry = getpwuid(user)) homes.emplace_back(entry->pw_dir);
    }
    std::error_code absent;
    const auto lies_in_folder = [&](const fs::path& home) {
        const std::string real = fs::canonical(home, absent) / "";
        return real.starts_with((folder / "").string());
    };
    // The last is a Windows home, as WSL sees it.
    return std::ranges::any_of(homes, lies_in_folder) || fs::exists(folder / "NTUSER.DAT", absent);
}

}  // namespace jsub::snapshot
