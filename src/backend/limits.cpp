#include "jsub/backend/limits.hpp"

#include <fmt/format.h>

#include "jsub/backend/cache.hpp"
#include "jsub/util/display.hpp"
#include "jsub/util/files.hpp"

namespace jsub::backend {
namespace {

fs::path limits_path(const config::Profile& profile) {
    return cache_folder_of(profile) / "limits";
}

}  // namespace

slurm::Limits known_limits(const config::Profile& profile) {
    return slurm::parse_limits(known_limits_text(profile));
}

std::string known_limits_text(const config::Profile& profile) {
    return read_file(limits_path(profile)).value_or("");
}

slurm::Limits learn_limits(const config::Profile& profile, std::string_view text) {
    save_to_cache(limits_path(profile), trim(text));
    return slurm::parse_limits(text);
}

Error never_starts(const slurm::Obstacle& obstacle) {
    Strings remedies;
    for (const Strings& remedy : obstacle.remedies) remedies.push_back('`' + slurm::as_flags(remedy) + '`');
    // A shorter time comes last, and is worth naming among many partitions.
    if (remedies.size() > 3) remedies.erase(remedies.begin() + 2, remedies.end() - 1);
    return {Fault::rejected, printable("this job can never start: " + obstacle.text),
            remedies.empty() ? "Ask for less. `jsub nodes` shows what there is."
                             : printable(fmt::format("It could with {}.", join(remedies, ", or ")))};
}

}  // namespace jsub::backend
