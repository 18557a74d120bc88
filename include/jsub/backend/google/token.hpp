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
    void ask_gcloud();

    std::mutex lock_;
    std::string value_;
    std::int64_t expiry_ = 0;
};

}  // namespace jsub::backend::google
