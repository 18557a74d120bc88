#include "jsub/job/reference.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/error.hpp"

namespace jsub::job {
namespace {

slurm::JobId parse_or_throw(std::string_view id, std::string_view typed) {
    if (id.starts_with('p') && is_digits(id.substr(1))) id.remove_prefix(1);
    if (auto parsed = slurm::parse_job_id(id)) return std::move(*parsed);
    throw Error(Fault::usage, fmt::format("'{}' is not a job id", printable(typed)),
                "Ids look like 812, 812_3 or lab:812; `jsub ps` lists yours.");
}

}  // namespace

Id::Id(std::string_view text) : text_(text), parts_(parse_or_throw(text, text)) {}

Ids parse_ids(const Strings& texts) {
    return {texts.begin(), texts.end()};
}

JobReference parse_job_reference(std::string_view text) {
    // A range of tasks may have a colon too, as in 812_[0-8:2].
    const size_t colon = text.rfind(':', text.ends_with(']') ? text.rfind('[') : std::string_view::npos);
    if (colon == std::string_view::npos || colon == 0) return {"", Id(text)};
    // The message quotes all that was typed.
    parse_or_throw(text.substr(colon + 1), text);
    return {std::string(text.substr(0, colon)), Id(text.substr(colon + 1))};
}

bool is_job_reference(std::string_view text) {
    try {
        parse_job_reference(text);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace jsub::job
