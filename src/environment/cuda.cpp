#include "jsub/environment/cuda.hpp"

#include <fmt/format.h>

#include "jsub/jobfile/requirements.hpp"
#include "jsub/util/display.hpp"

namespace jsub::environment {
namespace {

// The toolkit version that a package, a pip line or a module pins, such as 12.4.
std::string pinned_cuda(std::string_view text) {
    const std::string name = jobfile::package_name(split(text, '/').front());
    if (is_among(name, Strings{"cuda", "cuda-version", "cuda-toolkit", "cudatoolkit", "cuda-runtime", "cuda-nvcc",
                               "pytorch-cuda"}) &&
        !contains(text, "<")) {
        const std::string_view rest = text.substr(std::min(text.find_first_of("0123456789"), text.size()));
        return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
    }
    for (const char* tag : {"+cu", "/cu"}) {
        const std::string_view digits = contains(text, tag) ? text.substr(text.find(tag) + 3, 3) : "";
        if (digits.size() == 3 && is_digits(digits)) return fmt::format("{}.{}", digits.substr(0, 2), digits.substr(2));
    }
    return "";
}

std::pair<int, int> major_and_minor(std::string_view version) {
    const auto parts = split(version, '.');
    return {parse_number<int>(parts[0]).value_or(0), parts.size() > 1 ? parse_number<int>(parts[1]).value_or(0) : 0};
}

}  // namespace

std::string given_cuda(const jobfile::JobSpec& spec, const config::Profile& profile) {
    const auto found = std::ranges::find(spec.variables, "CONDA_OVERRIDE_CUDA", &jobfile::Variable::name);
    const std::string own = found != spec.variables.end() ? found->value.value_or("") : "";
    return config::is_version(own) ? own : profile.cuda;
}

Strings notes_on_cuda(const jobfile::JobSpec& spec, const CudaFacts& facts) {
    Strings notes;
    const std::string driver = facts.version.value_or("");
    for (const Strings& list : {spec.environment.dependencies, spec.environment.pip, spec.modules}) {
        for (const std::string& entry : list) {
            if (driver.empty() || major_and_minor(pinned_cuda(entry)) <= major_and_minor(driver)) continue;
            notes.push_back(printable(fmt::format(
                "'{}' is newer than the CUDA {} of the nodes' driver, and may not run there.", entry, driver)));
        }
    }
    if (!facts.cpu_builds.empty()) {
        notes.push_back(printable(fmt::format("This job asks for a GPU, but its environment has a CPU build: {}.",
                                              join(facts.cpu_builds, ", "))));
    }
    return notes;
}

}  // namespace jsub::environment
