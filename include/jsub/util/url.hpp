#pragma once

#include <string>
#include <string_view>

namespace jsub {

/// Whether `text` starts with a scheme, as in `https://`.
bool is_url(std::string_view text);

/// The URL without a password or a signed query.
std::string shown_url(std::string_view url);

/// The last part of a URL's path, decoded.
std::string url_file_name(std::string_view url);

/// `text` as one part of a URL's path.
std::string url_escape(std::string_view text);
std::string url_unescape(std::string_view text);

}  // namespace jsub
