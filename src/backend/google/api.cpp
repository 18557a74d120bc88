#include "jsub/backend/google/api.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "jsub/util/display.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/hash.hpp"
#include "jsub/util/interrupt.hpp"
#include "jsub/util/url.hpp"

namespace jsub::backend::google {
namespace {

constexpr int most_api_tries = 7;

std::string name_of(Service service) {
    static const Strings names = {"storage", "batch", "secretmanager", "cloudresourcemanager", "serviceusage", "iam"};
    return names.at(static_cast<size_t>(service));
}

// As for gcloud, the address of Cloud Storage has the version in it. Its uploads go to another folder.
std::string url_of(const ApiCall& call) {
    const std::string name = name_of(call.service);
    std::string base = environment_variable("CLOUDSDK_API_ENDPOINT_OVERRIDES_" + to_upper(name)).value_or("");
    if (base.empty())
        base = fmt::format("https://{}.googleapis.com/{}", name, call.service == Service::storage ? "storage/v1/" : "");
    return (call.content_type.empty() ? base : replace_all(base, "/storage/v1/", "/upload/storage/v1/")) + call.path;
}

bool may_pass(long status) {
    return status == 0 || status == 408 || status == 429 || status >= 500;
}

// The chance keeps calls that run side by side apart.
void back_off(int tries) {
    const int full = 100 << tries;
    pause_for(std::chrono::milliseconds(full / 2 + std::stoi(random_hex(4), nullptr, 16) % (full / 2)));
}

std::string message_in(const transport::HttpAnswer& answer) {
    const Json body = Json::parse(answer.body, nullptr, false);
    const Json::json_pointer message("/error/message");
    return printable(body.contains(message) && body[message].is_string()
                         ? body[message].get<std::string>()
                         : std::string(trim(answer.body)).substr(0, 300));
}

}  // namespace

Refusal::Refusal(long status, const std::string& message, std::string hint)
    : Error(status == 401                    ? Fault::login_refused
            : status == 400 || status == 429 ? Fault::rejected
                                             : Fault::failed,
            message, std::move(hint)),
      status_(status) {}

transport::HttpAnswer Api::send(Service service, const transport::HttpRequest& request) {
    transport::HttpClient client;
    if (const std::scoped_lock guard(lock_); !idle_[service].empty()) {
        client = std::move(idle_[service].back());
        idle_[service].pop_back();
    }
    transport::HttpAnswer answer = client.send(request);
    spdlog::debug("{} {}: {}", request.method, request.url, answer.status);
    const std::scoped_lock guard(lock_);
    idle_[service].push_back(std::move(client));
    return answer;
}

void Api::fail(const ApiCall& call, const transport::HttpAnswer& answer) const {
    const std::string service = name_of(call.service);
    if (may_pass(answer.status) && (answer.status != 429 || call.method == "GET")) {
        throw Error(Fault::unreachable, fmt::format("cannot reach Google's {} API: {}", service, message_in(answer)),
                    "Check your network, and try again.");
    }
    const std::string hint = answer.status == 401   ? "Run `gcloud auth login`."
                             : answer.status == 429 ? "Try again in a while, or ask Google for a higher quota."
                             : answer.status == 400
                                 ? ""
                                 : fmt::format("`jsub init -C {}` shows what is missing.", cluster_name_);
    throw Refusal(answer.status, fmt::format("Google's {} API refused: {}", service, message_in(answer)), hint);
}

ApiReply Api::call(const ApiCall& call) {
    const std::string text = call.body.is_null() ? "" : dump(call.body);
    transport::HttpRequest request{
        call.method, url_of(call), {}, call.read_body ? call.size : text.size(), call.read_body};
    if (!call.read_body)
        request.read_body = [&](std::uint64_t at, std::span<char> buffer) {
            return text.copy(buffer.data(), buffer.size(), at);
        };
    std::uint64_t offset = call.from;
    if (call.sink) {
        request.sink = [&](std::string_view bytes) {
            offset += bytes.size();
            call.sink(bytes);
        };
    }
    for (int tries = 1, refreshes = 0;; ++tries) {
        const std::string token = token_.get();
        const std::uint64_t start = offset;
        request.headers = {"Authorization: Bearer " + token,
                           "Content-Type: " + (call.content_type.empty() ? "application/json" : call.content_type)};
        if (offset > 0 || call.to)
            request.headers.push_back(
                fmt::format("Range: bytes={}-{}", offset, call.to ? std::to_string(*call.to - 1) : ""));
        const transport::HttpAnswer answer = send(call.service, request);
        if (is_among(answer.status, call.expected)) return {answer.status, {}};
        if (answer.status != 0 && answer.status < 300) {
            Json body = Json::parse(answer.body.empty() ? "{}" : answer.body, nullptr, false);
            if (body.is_object()) return {answer.status, std::move(body)};
            fail(call, {0, "its answer is not JSON"});
        }
        if (offset > start) tries = 0;
        if (answer.status == 401 && refreshes++ < 2) {
            token_.replace(token);
        } else if (may_pass(answer.status) && tries < most_api_tries) {
            back_off(tries);
        } else {
            fail(call, answer);
        }
    }
}

bool Api::list(Service service, const std::string& path, const std::function<void(const Json&)>& on_page) {
    for (std::string next;;) {
        const ApiReply page = call({service,
                                    "GET",
                                    path + next,
                                    {},
                                    service == Service::batch ? std::vector<long>{404} : std::vector<long>{}});
        if (!page.is_success()) return false;
        on_page(page.body);
        if (page.body.value("nextPageToken", "").empty()) return true;
        next = "&pageToken=" + url_escape(page.body["nextPageToken"].get<std::string>());
    }
}

std::string dump(const Json& value) {
    return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::int64_t parse_time(const std::string& text) {
    std::tm time{};
    return strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time) != nullptr ? timegm(&time) : 0;
}

}  // namespace jsub::backend::google
