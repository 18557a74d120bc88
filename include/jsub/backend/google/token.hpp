#pragma once

#include <cstdint>
#include <mutex>
#include <string>

namespace jsub::backend::google {

/// The user's access token. gcloud takes most of a second to give one, so it is cached until it expires.
class Token {
public:
    std::string get();

    /// Google has turned that one away.
    void replace(const std::string& refused);

private:
    void ask_gcloud(bool forces_refresh);

    std::mutex lock_;
    std::string value_;
    std::int64_t expiry_ = 0;
};

/// Seconds since 1970 for `2027-01-02T08:30:00.5Z`, or 0.
std::int64_t parse_time(const std::string& text);

}  // namespace jsub::backend::google
