#include "jsub/util/http.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cctype>

#include "jsub/util/error.hpp"
#include "jsub/util/fetch.hpp"

namespace jsub {
namespace {

constexpr size_t largest_document = 1 << 20;
constexpr int curl_range_error = 33;

Error fetch_failure(const std::string& url, const Fetched& fetched) {
    return {Fault::failed, fmt::format("cannot fetch {}: {}", shown_url(url), fetched.reason),
            "Check the address and your network, and try again."};
}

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
    const auto pieces = split(split(url.substr(0, url.find_first_of("?#")), '/').back(), '%');
    std::string name(pieces.front());
    for (auto piece = pieces.begin() + 1; piece != pieces.end(); ++piece) {
        unsigned char byte = 0;
        const char* end = piece->data() + std::min<size_t>(piece->size(), 2);
        const bool is_escape = std::from_chars(piece->data(), end, byte, 16).ptr == piece->data() + 2 && byte != 0;
        name += is_escape ? static_cast<char>(byte) + std::string(piece->substr(2)) : '%' + std::string(*piece);
    }
    return replace_all(name, "/", "_");
}

std::string url_escape(std::string_view text) {
    std::string escaped;
    for (const unsigned char c : text)
        escaped += std::isalnum(c) != 0 || is_among(c, std::string_view("-._~")) ? std::string(1, c)
                                                                                 : fmt::format("%{:02X}", c);
    return escaped;
}

HttpReply http_get(const std::string& url) {
    HttpReply reply;
    const Fetched fetched = fetch_url(url, std::nullopt, [&](std::string_view bytes, std::uint64_t) {
        reply.body += bytes;
        if (reply.body.size() > largest_document)
            throw Error(Fault::failed, shown_url(url) + " sent more than 1 MiB", "Check the address.");
    });
    if (fetched.code != 0 && fetched.refusal == 0) throw fetch_failure(url, fetched);
    reply.status = fetched.code == 0 ? 200 : fetched.refusal;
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
        const Fetched fetched = fetch_url(url, start, [&](std::string_view bytes, std::uint64_t rest) {
            if (!write_all(output.get(), bytes)) throw_errno("cannot write " + file.string());
            on_progress(done += bytes.size(), rest > 0 ? start + rest : 0);
        });
        if (fetched.code == 0) return;

        if (fetched.code == curl_range_error && start > 0) {
            // This server cannot resume.
            fs::resize_file(file, 0);
        } else if (done <= std::max(start, furthest)) {
            throw fetch_failure(url, fetched);
        }
        furthest = std::max(furthest, done);
    }
}

}  // namespace jsub
