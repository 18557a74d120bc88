#include <curl/curl.h>
#include <dlfcn.h>

#include <array>
#include <exception>
#include <memory>

#include "jsub/util/error.hpp"
#include "jsub/util/fetch.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub {
namespace {

// libcurl brings some thirty libraries, whose loading would double the start-up time of every command.
void* curl_function(const char* name) {
    static void* const library = dlopen(CURL_LIBRARY, RTLD_LAZY);
    if (library == nullptr) throw Error(Fault::failed, "fetching a URL needs " CURL_LIBRARY, "Install libcurl.");
    return dlsym(library, name);
}

#define LAZY(function) reinterpret_cast<decltype(&(function))>(curl_function(#function))

class Fetch {
public:
    Fetch(const std::string& url, Sink sink) : sink_(std::move(sink)) {
        set(CURLOPT_URL, url.c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https,ftp");
        set(CURLOPT_FOLLOWLOCATION, 1L);
        set(CURLOPT_MAXREDIRS, 10L);
        set(CURLOPT_USERAGENT, "jsub");
        set(CURLOPT_CONNECTTIMEOUT, fetch_patience_seconds);
        set(CURLOPT_ERRORBUFFER, reason_.data());
        set(CURLOPT_WRITEFUNCTION, receive);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_XFERINFOFUNCTION, tick);
        set(CURLOPT_XFERINFODATA, this);
        set(CURLOPT_NOPROGRESS, 0L);
    }

    template <typename Value>
    void set(CURLoption option, Value value) {
        LAZY(curl_easy_setopt)(handle_.get(), option, value);
    }

    template <typename Value>
    [[nodiscard]] Value get(CURLINFO info) const {
        Value value{};
        LAZY(curl_easy_getinfo)(handle_.get(), info, &value);
        return value;
    }

    CURLcode perform() {
        const CURLcode result = LAZY(curl_easy_perform)(handle_.get());
        if (failure_) std::rethrow_exception(failure_);
        return result;
    }

    [[nodiscard]] std::string reason() const { return reason_.data(); }

private:
    // An exception cannot pass through libcurl, so it waits in `failure_`.
    bool guard(const std::function<void()>& action) {
        try {
            action();
        } catch (...) {
            failure_ = std::current_exception();
        }
        return !failure_;
    }

    static size_t receive(char* bytes, size_t /*one*/, size_t count, void* fetch) {
        auto& self = *static_cast<Fetch*>(fetch);
        return self.guard([&] { self.sink_({bytes, count}); }) ? count : 0;
    }

    static int tick(void* fetch, curl_off_t /*total*/, curl_off_t /*done*/, curl_off_t /*to_send*/,
                    curl_off_t /*sent*/) {
        return static_cast<Fetch*>(fetch)->guard(throw_if_interrupted) ? 0 : 1;
    }

    Sink sink_;
    std::exception_ptr failure_;
    std::array<char, CURL_ERROR_SIZE> reason_{};
    std::unique_ptr<CURL, void (*)(CURL*)> handle_{LAZY(curl_easy_init)(), LAZY(curl_easy_cleanup)};
};

}  // namespace

Fetched fetch_url(const std::string& url, std::optional<std::uint64_t> from, const FetchSink& sink) {
    Fetch fetch(url, [&](std::string_view bytes) {
        sink(bytes, std::max<curl_off_t>(fetch.get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0));
    });
    fetch.set(CURLOPT_FAILONERROR, 1L);
    fetch.set(CURLOPT_TIMEOUT, from ? 0 : fetch_patience_seconds);
    fetch.set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(from.value_or(0)));
    fetch.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    fetch.set(CURLOPT_LOW_SPEED_TIME, fetch_stall_seconds);
    const CURLcode result = fetch.perform();
    return {result, result == CURLE_HTTP_RETURNED_ERROR ? fetch.get<long>(CURLINFO_RESPONSE_CODE) : 0, fetch.reason()};
}

}  // namespace jsub
