#include "jsub/ops/interactive/scp_paths.hpp"

#include <unistd.h>

#include "jsub/util/error.hpp"
#include "jsub/util/process.hpp"

namespace jsub::ops {
namespace {

// Its parent's id, and its command line.
std::string describe_process(const std::string& pid) {
    return std::string(trim(run_process({{"ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", pid}}).output));
}

}  // namespace

bool names_home_on(const std::string& host, std::string_view command_line) {
    bool has_home = false;
    bool has_relative = false;
    for (std::string word : words(to_lower(command_line))) {
        std::erase_if(word, [](char c) { return c == '[' || c == ']'; });
        const bool is_url = word.starts_with("scp://");
        const auto halves = split(std::string_view(word).substr(is_url ? 6 : 0), is_url ? '/' : ':', 2);
        if (halves.size() < 2 || halves.front().substr(halves.front().rfind('@') + 1) != to_lower(host)) continue;
        const std::string_view path = halves.back();
        has_home |= path == "~" || path.starts_with("~/");
        has_relative |= !path.starts_with('~') && !path.starts_with('/');
    }
    if (has_home && has_relative)
        throw Error(Fault::usage, "one scp cannot take paths both from the job's folder and from `~`",
                    "Copy them with two commands.");
    return has_home;
}

bool does_scp_mean_home(const std::string& host) {
    std::string process = describe_process(std::to_string(getppid()));
    if (!process.ends_with(" sftp")) return false;
    // A wrapper around ssh has its arguments.
    while (process.ends_with(" sftp")) process = describe_process(words(process).front());
    return names_home_on(host, process);
}
}  // namespace jsub::ops
