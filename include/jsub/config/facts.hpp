#pragma once

#include "jsub/config/profile.hpp"

namespace jsub::config {

/// Each fact that is known, by its key under `found:` in a profile.
std::vector<std::pair<std::string, std::string>> known_facts(const Facts& facts);

/// Throws a usage Error for an unknown key or an unfit value.
void set_fact(Facts& facts, const std::string& key, const std::string& value);

}  // namespace jsub::config
