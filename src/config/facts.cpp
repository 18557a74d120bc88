#include "jsub/config/facts.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"

namespace jsub::config {
namespace {

const std::vector<std::pair<std::string, std::string Facts::*>> text_facts = {{"home", &Facts::home},
                                                                              {"account", &Facts::account},
                                                                              {"site", &Facts::site},
                                                                              {"foreign_home", &Facts::foreign_home}};

const std::vector<std::pair<std::string, bool Facts::*>> flag_facts = {{"plain_queries", &Facts::plain_queries},
                                                                       {"zstd", &Facts::has_zstd}};

}  // namespace

std::vector<std::pair<std::string, std::string>> known_facts(const Facts& facts) {
    std::vector<std::pair<std::string, std::string>> known;
    for (const auto& [key, field] : text_facts) {
        if (!(facts.*field).empty()) known.emplace_back(key, facts.*field);
    }
    for (const auto& [key, field] : flag_facts) {
        if (facts.*field) known.emplace_back(key, "true");
    }
    return known;
}

void set_fact(Facts& facts, const std::string& key, const std::string& value) {
    for (const auto& [name, field] : text_facts) {
        if (name != key) continue;
        facts.*field = value;
        return;
    }
    for (const auto& [name, field] : flag_facts) {
        if (name != key) continue;
        if (!is_among(to_lower(value), Strings{"true", "false", ""}))
            throw Error(Fault::usage, fmt::format("'found.{}' cannot be '{}'", key, printable(value)),
                        "Give true or false.");
        facts.*field = to_lower(value) == "true";
        return;
    }
    throw Error(Fault::usage, fmt::format("unknown setting 'found.{}'", key),
                "Remove it. `jsub init` fills in `found`.");
}

}  // namespace jsub::config
