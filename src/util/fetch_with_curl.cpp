#include <fmt/format.h>

#include "jsub/util/fetch.hpp"
#include "jsub/util/process.hpp"

namespace jsub {

Fetched fetch_url(const std::string& url, std::optional<std::uint64_t> from, const FetchSink& sink) {
    Process curl({{"curl",
                   "--disable",
                   "--silent",
                   "--show-error",
                   "--fail",
                   "--globoff",
                   "--location",
                   "--max-redirs",
                   "10",
                   "--proto",
                   "=http,https,ftp",
                   "--user-agent",
                   "jsub",
                   "--connect-timeout",
                   std::to_string(fetch_patience_seconds),
                   "--max-time",
                   std::to_string(from ? 0 : fetch_patience_seconds),
                   "--speed-limit",
                   "1",
                   "--speed-time",
                   std::to_string(fetch_stall_seconds),
                   "--continue-at",
                   std::to_string(from.value_or(0)),
                   "--config",
                   "-"}});
    // The URL may hold a password, so it stays off the command line.
    const std::string quoted = replace_all(replace_all(replace_all(url, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n");
    Fetched fetched;
    if (!write_all(curl.take_input().get(), fmt::format("url = \"{}\"\n", quoted)))
        fetched.reason = "curl did not start. ";
    fetched.code = curl.finish([&](std::string_view bytes) { sink(bytes, 0); }, append_to(fetched.reason));
    fetched.reason = trim(fetched.reason);

    constexpr std::string_view sign = "returned error: ";
    if (const size_t at = fetched.reason.find(sign); at != std::string::npos)
        fetched.refusal = parse_number(fetched.reason.substr(at + sign.size(), 3)).value_or(0);
    return fetched;
}

}  // namespace jsub
