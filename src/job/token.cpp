#include "jsub/job/token.hpp"

#include <fmt/chrono.h>

#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub::job {

std::string new_token() {
    return fmt::format("{:%Y%m%d-%H%M%S}-{}", fmt::gmtime(unix_time()), random_hex(10));
}

std::int64_t time_of_token(const std::string& token) {
    std::tm time{};
    return strptime(token.c_str(), "%Y%m%d-%H%M%S", &time) != nullptr ? timegm(&time) : 0;
}

}  // namespace jsub::job
