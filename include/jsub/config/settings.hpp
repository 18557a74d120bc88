#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "jsub/config/profile.hpp"
#include "jsub/util/text.hpp"

namespace jsub::config {

// A profile's values by key: `host`, `setup`, `defaults.partition`. Only `setup` has more than one value.
// An unknown key or an unfit value is a usage Error.

/// What the setting `scheduler` may be.
inline const Strings scheduler_names = {"slurm", "none", "google-batch"};

/// The value in force, which may be the built-in one. Empty if there is none.
Strings get_setting(const Profile& profile, std::string_view key);

/// No values unsets the key.
void set_setting(Profile& profile, std::string_view key, const Strings& values);

/// Every key that has been given a value, in a fixed order.
std::vector<std::pair<std::string, Strings>> given_settings(const Profile& profile);

/// The keys that users set, with `defaults.` before each of these sbatch options.
Strings setting_names(const Strings& options = {});

/// Whether a change to `key` may outdate what `init` found out.
bool affects_findings(std::string_view key);

}  // namespace jsub::config
