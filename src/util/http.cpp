#include "jsub/util/http.hpp"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cctype>
#include <exception>
#include <memory>

#include "jsub/util/error.hpp"
#include "jsub/util/interrupt.hpp"

namespace jsub {
namespace {

constexpr long patience_seconds = 10;
constexpr long stall_seconds = 30;
constexpr size_t largest_document = 1 << 20;

// libcurl brings some thirty libraries, whose loading would double the start-up time of every command.
void* curl_function(const char* name) {
    static void* const library = dlopen(CURL_LIBRARY, RTLD_LAZY);
    if (library == nullptr) throw Error(Fault::failed, "fetching a URL needs " CURL_LIBRARY, "Install libcurl.");
    return dlsym(library, name);
}

#define LAZY(function) reinterpret_cast<decltype(&(function))>(curl_function(#function))

class Fetch {
public:
    Fetch(const std::string& url, Sink sink) : url_(url), sink_(std::move(sink)) {
        set(CURLOPT_URL, url.c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https,ftp");
        set(CURLOPT_FOLLOWLOCATION, 1L);
        set(CURLOPT_MAXREDIRS, 10L);
        set(CURLOPT_USERAGENT, "jsub");
        set(CURLOPT_CONNECTTIMEOUT, patience_seconds);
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

    [[noreturn]] void fail() const {
        throw Error(Fault::failed, fmt::format("cannot fetch {}: {}", shown_url(url_), reason_.data()),
                    "Check the address and your network, and try again.");
    }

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

    std::string url_;
    Sink sink_;
    std::exception_ptr failure_;
    std::array<char, CURL_ERROR_SIZE> reason_{};
    std::unique_ptr<CURL, void (*)(CURL*)> handle_{LAZY(curl_easy_init)(), LAZY(curl_easy_cleanup)};
};

}  // namespace

bool is_url(std::string_view text) {
    const size_t end = text.find("://");
    return end != std::string_view::npos && end > 0 && text.find_first_of("/ ") > end;
}

std::string shown_url(std::string_view url) {
    url = split(url, '?').front();
    const size_t host = url.find("://") + 3;
    const size_t at = url.substr(0, url.find('/', host)).rfind('@');
    return at == std::string_view::npos ? std::string(url)
                                        : fmt::format("{}{}", url.substr(0, host), url.substr(at + 1));
}

std::string url_file_name(std::string_view url) {
    std::string name(split(url.substr(0, url.find_first_of("?#")), '/').back());
    if (!contains(name, "%")) return name;
    const std::unique_ptr<char, void (*)(void*)> decoded(LAZY(curl_easy_unescape)(nullptr, name.c_str(), 0, nullptr),
                                                         LAZY(curl_free));
    return replace_all(decoded.get(), "/", "_");
}

std::string url_escape(std::string_view text) {
    const std::unique_ptr<char, void (*)(void*)> escaped(
        LAZY(curl_easy_escape)(nullptr, text.data(), static_cast<int>(text.size())), LAZY(curl_free));
    return escaped.get();
}

HttpReply http_get(const std::string& url) {
    HttpReply reply;
    Fetch fetch(url, [&](std::string_view bytes) {
        reply.body += bytes;
        if (reply.body.size() > largest_document)
            throw Error(Fault::failed, shown_url(url) + " sent more than 1 MiB", "Check the address.");
    });
    fetch.set(CURLOPT_TIMEOUT, patience_seconds);
    if (fetch.perform() != CURLE_OK) fetch.fail();
    reply.status = fetch.get<long>(CURLINFO_RESPONSE_CODE);
    return reply;
}

void http_download(const std::string& url, const fs::path& file,
                   const std::function<void(std::uint64_t, std::uint64_t)>& on_progress) {
    make_private_folder(file.parent_path());
    const Fd output(open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    if (!output) throw_errno("cannot write " + file.string());

    for (std::uint64_t furthest = 0;;) {
        const std::uint64_t start = fs::file_size(file);
        std::uint64_t done = start;
        Fetch fetch(url, [&](std::string_view bytes) {
            if (!write_all(output.get(), bytes)) throw_errno("cannot write " + file.string());
            const auto rest = fetch.get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T);
            on_progress(done += bytes.size(), rest > 0 ? start + rest : 0);
        });
        fetch.set(CURLOPT_FAILONERROR, 1L);
        fetch.set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(start));
        fetch.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
        fetch.set(CURLOPT_LOW_SPEED_TIME, stall_seconds);
        const CURLcode result = fetch.perform();
        if (result == CURLE_OK) return;

        if (result == CURLE_RANGE_ERROR && start > 0) {
            // This server cannot resume.
            fs::resize_file(file, 0);
        } else if (done <= std::max(start, furthest)) {
            fetch.fail();
        }
        furthest = std::max(furthest, done);
    }
}

}  // namespace jsub
