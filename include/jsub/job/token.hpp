#pragma once

#include <cstdint>
#include <string>

namespace jsub::job {

/// A name for a new run, which sorts by time.
std::string new_token();

std::int64_t time_of_token(const std::string& token);

}  // namespace jsub::job
