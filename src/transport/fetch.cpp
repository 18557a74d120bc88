#include "jsub/transport/fetch.hpp"

#include <curl/curl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <exception>
#include <memory>
#include <mutex>

#include "jsub/util/error.hpp"
#include "jsub/util/files.hpp"
#include "jsub/util/interrupt.hpp"

#ifdef JSUB_STATIC
#include <nss.h>

// The static libcurl was compiled for OpenSSL 3.2, and calls this for its debug log. Debian 12 has OpenSSL 3.0.
extern "C" [[gnu::weak]] const char* SSL_get0_group_name(void* /*connection*/) {
    return nullptr;
}
#endif

namespace jsub::transport {
namespace {

constexpr long fetch_timeout_seconds = 10;
constexpr long fetch_stall_seconds = 30;

#ifdef JSUB_STATIC
#define LIBCURL(function) (function)
#else
// libcurl brings some thirty libraries, whose loading would double the start-up time of every command.
void* curl_function(const char* name) {
    static void* const library = dlopen(CURL_LIBRARY, RTLD_LAZY);
    if (library == nullptr) throw Error(Fault::failed, "fetching a URL needs " CURL_LIBRARY, "Install libcurl.");
    return dlsym(library, name);
}

#define LIBCURL(function) reinterpret_cast<decltype(&(function))>(curl_function(#function))
#endif

std::shared_ptr<CURL> new_handle() {
    return {LIBCURL(curl_easy_init)(), LIBCURL(curl_easy_cleanup)};
}

class Fetch {
public:
    Fetch(const std::string& url, Sink sink, std::shared_ptr<CURL> handle = new_handle())
        : sink_(std::move(sink)), handle_(std::move(handle)) {
        set(CURLOPT_URL, url.c_str());
        set(CURLOPT_PROTOCOLS_STR, "http,https,ftp");
        set(CURLOPT_FOLLOWLOCATION, 1L);
        set(CURLOPT_MAXREDIRS, 10L);
        set(CURLOPT_USERAGENT, "jsub");
        set(CURLOPT_CONNECTTIMEOUT, fetch_timeout_seconds);
        set(CURLOPT_ERRORBUFFER, reason_.data());
        set(CURLOPT_WRITEFUNCTION, receive);
        set(CURLOPT_WRITEDATA, this);
        set(CURLOPT_XFERINFOFUNCTION, tick);
        set(CURLOPT_XFERINFODATA, this);
        set(CURLOPT_NOPROGRESS, 0L);
        set(CURLOPT_NOSIGNAL, 1L);
#ifdef JSUB_STATIC
        configure_static_build();
#endif
        use_certificates_from_environment();
    }

    template <typename Value>
    void set(CURLoption option, Value value) {
        LIBCURL(curl_easy_setopt)(handle_.get(), option, value);
    }

    template <typename Value>
    [[nodiscard]] Value get(CURLINFO info) const {
        Value value{};
        LIBCURL(curl_easy_getinfo)(handle_.get(), info, &value);
        return value;
    }

    void describe(const HttpRequest& request) {
        request_ = &request;
        // Otherwise curl would wait a round trip before it sends a large body.
        headers_.reset(LIBCURL(curl_slist_append)(nullptr, "Expect:"));
        for (const std::string& header : request.headers) LIBCURL(curl_slist_append)(headers_.get(), header.c_str());
        set(CURLOPT_HTTPHEADER, headers_.get());
        set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
        if (request.method == "GET" || request.method == "DELETE") return;
        set(CURLOPT_POST, 1L);
        set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body_size));
        set(CURLOPT_READFUNCTION, supply);
        set(CURLOPT_READDATA, this);
    }

    CURLcode perform() {
        const CURLcode result = LIBCURL(curl_easy_perform)(handle_.get());
        if (failure_) std::rethrow_exception(failure_);
        return result;
    }

    [[nodiscard]] std::string header(const char* name) const {
        curl_header* found = nullptr;
        return LIBCURL(curl_easy_header)(handle_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value
                                                                                                        : "";
    }

    [[nodiscard]] std::string reason() const {
        return reason_.data();
    }

private:
    void set_ca_bundle(const char* file) {
        set(CURLOPT_CAINFO, file);
        set(CURLOPT_PROXY_CAINFO, file);
    }

    // The curl program reads these variables, in this order, but libcurl does not.
    void use_certificates_from_environment() {
        const auto value = [](const char* name) { return environment_variable(name).value_or(""); };
        if (const std::string file = value("CURL_CA_BUNDLE"); !file.empty()) return set_ca_bundle(file.c_str());
        if (const std::string file = value("SSL_CERT_FILE"); !file.empty()) set_ca_bundle(file.c_str());
        if (const std::string folder = value("SSL_CERT_DIR"); !folder.empty()) {
            set(CURLOPT_CAPATH, folder.c_str());
            set(CURLOPT_PROXY_CAPATH, folder.c_str());
        }
    }

#ifdef JSUB_STATIC
    static const char* system_ca_bundle() {
        for (const char* file : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian, Arch, Alpine
                                 "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // RHEL, Fedora
                                 "/etc/pki/tls/certs/ca-bundle.crt",                   // older RHEL
                                 "/etc/ssl/ca-bundle.pem",                             // SUSE
                                 "/etc/ssl/cert.pem"}) {
            if (access(file, R_OK) == 0) return file;
        }
        return nullptr;
    }

    void configure_static_build() {
        // These two are built in. Any other source in nsswitch.conf is a plug-in for the system's glibc, not for ours.
        static std::once_flag once;
        std::call_once(once, __nss_configure_lookup, "hosts", "files dns");
        // Set even if there is none, since libcurl's default is a path on the build machine.
        set_ca_bundle(system_ca_bundle());
        // GSS-API is not linked, and only SOCKS would use it unasked.
        set(CURLOPT_SOCKS5_AUTH, CURLAUTH_BASIC);
    }
#endif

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

    static size_t supply(char* buffer, size_t /*one*/, size_t room, void* fetch) {
        auto& self = *static_cast<Fetch*>(fetch);
        size_t count = 0;
        if (self.sent_ == self.request_->body_size) return 0;
        if (!self.guard([&] { count = self.request_->read_body(self.sent_, {buffer, room}); }))
            return CURL_READFUNC_ABORT;
        self.sent_ += count;
        return count;
    }

    static int tick(void* fetch, curl_off_t /*total*/, curl_off_t /*done*/, curl_off_t /*to_send*/,
                    curl_off_t /*sent*/) {
        return static_cast<Fetch*>(fetch)->guard(throw_if_interrupted) ? 0 : 1;
    }

    Sink sink_;
    std::exception_ptr failure_;
    std::array<char, CURL_ERROR_SIZE> reason_{};
    std::shared_ptr<CURL> handle_;
    const HttpRequest* request_ = nullptr;
    std::uint64_t sent_ = 0;
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, LIBCURL(curl_slist_free_all)};
};

}  // namespace

Fetched fetch_url(const std::string& url, std::optional<std::uint64_t> from, const FetchSink& sink,
                  const std::string& token) {
    Fetch fetch(url, [&](std::string_view bytes) {
        sink(bytes, std::max<curl_off_t>(fetch.get<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0));
    });
    fetch.set(CURLOPT_FAILONERROR, 1L);
    fetch.set(CURLOPT_TIMEOUT, from ? 0 : fetch_timeout_seconds);
    fetch.set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(from.value_or(0)));
    fetch.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    fetch.set(CURLOPT_LOW_SPEED_TIME, fetch_stall_seconds);
    if (!token.empty()) {
        fetch.set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        fetch.set(CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
    const CURLcode result = fetch.perform();
    return {result, result == CURLE_HTTP_RETURNED_ERROR ? fetch.get<long>(CURLINFO_RESPONSE_CODE) : 0, fetch.reason(),
            fetch.header("Link")};
}

HttpAnswer HttpClient::send(const HttpRequest& request) {
    if (!handle_) handle_ = new_handle();
    LIBCURL(curl_easy_reset)(handle_.get());
    HttpAnswer answer;
    Fetch fetch(
        request.url,
        [&](std::string_view bytes) {
            if (request.sink && fetch.get<long>(CURLINFO_RESPONSE_CODE) < 300) return request.sink(bytes);
            answer.body += bytes;
        },
        handle_);
    fetch.describe(request);
    fetch.set(CURLOPT_FOLLOWLOCATION, 0L);
    fetch.set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    fetch.set(CURLOPT_LOW_SPEED_TIME, fetch_stall_seconds);
    if (fetch.perform() != CURLE_OK) return {0, fetch.reason()};
    answer.status = fetch.get<long>(CURLINFO_RESPONSE_CODE);
    return answer;
}

}  // namespace jsub::transport
