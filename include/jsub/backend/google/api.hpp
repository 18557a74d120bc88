#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <mutex>

#include "jsub/backend/google/token.hpp"
#include "jsub/transport/fetch.hpp"
#include "jsub/util/error.hpp"

namespace jsub::backend::google {

using Json = nlohmann::json;

enum class Service { storage, batch, secretmanager, cloudresourcemanager, serviceusage, iam };

/// One request to one of Google's REST APIs.
struct ApiCall {
    Service service;
    std::string method;
    /// From the service's address, with any query.
    std::string path;
    Json body = {};
    /// The statuses of 300 and more that are answers to the caller, and no failures.
    std::vector<long> expected = {};
    /// A body that is no JSON, and how to read it.
    std::string content_type = {};
    std::uint64_t size = 0;
    std::function<size_t(std::uint64_t offset, std::span<char> buffer)> read_body = {};
    /// Gets the answer's bytes in this range, each once, however many tries that takes.
    Sink sink = {};
    std::uint64_t from = 0;
    std::optional<std::uint64_t> to = {};
};

struct ApiReply {
    long status = 0;
    /// Null unless the call has succeeded.
    Json body;

    [[nodiscard]] bool is_success() const { return status < 300; }
};

/// Google has refused a call.
class Refusal : public Error {
public:
    Refusal(long status, const std::string& message, std::string hint);
    [[nodiscard]] long status() const { return status_; }

private:
    long status_;
};

/// Any number of threads may use it.
class Api {
public:
    explicit Api(std::string cluster_name) : cluster_name_(std::move(cluster_name)) {}

    /// It tries again for some seconds after a broken connection, a 429 or a 5xx. So a call must be safe to repeat.
    ApiReply call(const ApiCall& call);

    /// Passes on each page of a list. `path` has a query. Returns false if there is no such list.
    bool list(Service service, const std::string& path, const std::function<void(const Json&)>& on_page);

private:
    transport::HttpAnswer send(Service service, const transport::HttpRequest& request);
    [[noreturn]] void fail(const ApiCall& call, const transport::HttpAnswer& answer) const;

    std::string cluster_name_;
    Token token_;
    std::mutex lock_;
    std::map<Service, std::vector<transport::HttpClient>> idle_;
};

/// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const Json& value);

/// Seconds since 1970 for `2027-01-02T08:30:00.5Z`, or 0.
std::int64_t parse_time(const std::string& text);

}  // namespace jsub::backend::google
