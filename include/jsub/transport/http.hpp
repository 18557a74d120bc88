#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "jsub/util/files.hpp"

namespace jsub::transport {

struct HttpReply {
    long status = 0;
    std::string body;
};

/// Gets a small document. Throws if no answer comes within ten seconds.
HttpReply http_get(const std::string& url);

/// Fetches `url` into `file`, going on from what the file has. Tries again as long as that gets further.
void http_download(const std::string& url, const fs::path& file,
                   const std::function<void(std::uint64_t done, std::uint64_t total)>& on_progress);

}  // namespace jsub::transport
