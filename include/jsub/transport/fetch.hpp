#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "jsub/util/text.hpp"

namespace jsub::transport {

struct Fetched {
    /// curl's number for what went wrong, or 0.
    int code = 0;
    /// The server's status, if it answered with an error.
    long refusal = 0;
    std::string reason;
    /// The last answer's `Link` header.
    std::string link = {};
};

/// Gets each piece, and the length of all that this try brings, or 0 if that is unknown.
using FetchSink = std::function<void(std::string_view bytes, std::uint64_t length)>;

/// One try at a URL: a download `from` an offset, or else a small document that must come quickly.
/// A bearer `token` goes to that URL's host, and not to another that it redirects to.
Fetched fetch_url(const std::string& url, std::optional<std::uint64_t> from, const FetchSink& sink,
                  const std::string& token = {});

/// curl's number for a server that cannot resume.
constexpr int curl_range_error = 33;

struct HttpRequest {
    std::string method;
    std::string url;
    Strings headers;
    std::uint64_t body_size = 0;
    /// Fills the buffer from that offset of the body, and returns with how much.
    std::function<size_t(std::uint64_t offset, std::span<char> buffer)> read_body = {};
    /// Gets the body of an answer with a status below 300, which is then not kept.
    Sink sink = {};
};

struct HttpAnswer {
    /// 0 if no whole answer came. `body` then says why.
    long status = 0;
    std::string body;
};

/// Sends requests one at a time, and keeps its connections from one to the next. It follows no redirection.
class HttpClient {
public:
    HttpAnswer send(const HttpRequest& request);

private:
    std::shared_ptr<void> handle_;
};

}  // namespace jsub::transport
