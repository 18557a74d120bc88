#include "jsub/transport/framing.hpp"

#include <utility>

#include "jsub/util/text.hpp"

namespace jsub::transport {
namespace {

constexpr char heading_start = '\x1e';
constexpr size_t noise_kept = 2000;

}  // namespace

ReplyParser::ReplyParser(const std::string& marker, OnSection on_section)
    : heading_(heading_start + marker + ' '), on_section_(std::move(on_section)) {}

void ReplyParser::emit(std::string_view bytes) {
    if (bytes.empty()) return;
    if (begun()) {
        on_section_(section_, bytes);
        return;
    }
    noise_ += bytes;
    if (noise_.size() > noise_kept) noise_.erase(0, noise_.size() - noise_kept);
}

// Finds a heading, or what may be the first part of one at the very end.
size_t ReplyParser::find_heading(std::string_view bytes) const {
    size_t at = bytes.find(heading_start);
    while (at != std::string_view::npos && !heading_.starts_with(bytes.substr(at, heading_.size()))) {
        at = bytes.find(heading_start, at + 1);
    }
    return std::min(at, bytes.size());
}

void ReplyParser::feed(std::string_view bytes) {
    std::string joined;
    if (!unfinished_.empty()) bytes = joined = std::exchange(unfinished_, {}) + std::string(bytes);

    while (!status_) {
        const size_t at = find_heading(bytes);
        emit(bytes.substr(0, at));
        bytes.remove_prefix(at);
        const size_t end = bytes.find('\n');
        if (end == std::string_view::npos) {
            unfinished_ = bytes;
            return;
        }
        section_ = bytes.substr(heading_.size(), end - heading_.size());
        bytes.remove_prefix(end + 1);
        if (section_.starts_with("end ")) {
            status_ = parse_number<int>(section_.substr(4)).value_or(1);
        } else {
            on_section_(section_, {});
        }
    }
}

}  // namespace jsub::transport
