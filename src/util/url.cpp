#include "jsub/util/url.hpp"

#include <fmt/format.h>

#include "jsub/util/text.hpp"

namespace jsub {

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

std::string url_unescape(std::string_view text) {
    const auto pieces = split(text, '%');
    std::string name(pieces.front());
    for (auto piece = pieces.begin() + 1; piece != pieces.end(); ++piece) {
        unsigned char byte = 0;
        const char* end = piece->data() + std::min<size_t>(piece->size(), 2);
        const bool is_escape = std::from_chars(piece->data(), end, byte, 16).ptr == piece->data() + 2 && byte != 0;
        name += is_escape ? static_cast<char>(byte) + std::string(piece->substr(2)) : '%' + std::string(*piece);
    }
    return name;
}

std::string url_file_name(std::string_view url) {
    return replace_all(url_unescape(split(url.substr(0, url.find_first_of("?#")), '/').back()), "/", "_");
}

std::string url_escape(std::string_view text) {
    std::string escaped;
    for (const unsigned char c : text)
        escaped += std::isalnum(c) != 0 || is_among(c, std::string_view("-._~")) ? std::string(1, c)
                                                                                 : fmt::format("%{:02X}", c);
    return escaped;
}

}  // namespace jsub
