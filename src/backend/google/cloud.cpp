#include "jsub/backend/google/cloud.hpp"

#include <fmt/format.h>

#include "jsub/backend/google/backend.hpp"
#include "jsub/util/gzip.hpp"

namespace jsub::backend::google {

Cloud::Cloud(config::Profile its_profile, Events its_events)
    : profile(std::move(its_profile)), events(std::move(its_events)), api(profile.name) {
    for (const auto& [key, value] :
         {std::pair("project", profile.project), {"region", profile.region}, {"bucket", profile.bucket}}) {
        if (value.empty())
            throw Error(Fault::usage, fmt::format("cluster {} has no {}", profile.name, key),
                        fmt::format("Run `jsub config -C {} set {} NAME`.", profile.name, key));
    }
}

void Cloud::send(const fs::path& file, const std::string& to) {
    std::uint64_t done = 0;
    bucket.upload(file, to,
                  [&, total = fs::file_size(file)](size_t count) { events.progress("Sending", done += count, total); });
}

Host Cloud::as_host(transport::Caller caller) const {
    config::Profile on_vm = profile;
    on_vm.local = "true";
    return {on_vm, events, capabilities(), &calls::Bundle::direct, std::move(caller)};
}

std::string pack_run(const RunContents& files) {
    std::string text;
    for (const auto& [name, bytes] : files) text += fmt::format("{} {}\n{}", name, bytes.size(), bytes);
    return gzip(text);
}

RunContents unpack_run(std::string_view packed) {
    const std::string text = gunzip(packed);
    RunContents files;
    for (size_t at = 0; at < text.size();) {
        const size_t end = std::min(text.find('\n', at), text.size() - 1);
        const auto heading = split(std::string_view(text).substr(at, end - at), ' ');
        const std::string& bytes = files[std::string(heading.front())] =
            text.substr(end + 1, parse_number<size_t>(heading.back()).value_or(0));
        at = end + 1 + bytes.size();
    }
    return files;
}

std::string as_fields(const Strings& fields) {
    std::string text;
    for (const std::string& field : fields) text += field + '\0';
    return text;
}

}  // namespace jsub::backend::google
