#include "jsub/cli/views/profiles.hpp"

#include <fmt/format.h>

#include "jsub/backend/cluster.hpp"
#include "jsub/cli/terminal/table.hpp"
#include "jsub/config/settings.hpp"
#include "jsub/util/display.hpp"

namespace jsub::cli {
namespace {

Cell found_or(const std::string& text, const char* otherwise) {
    return text.empty() ? Cell{otherwise, Style::yellow} : Cell{text};
}

std::string tools_table(const ops::Findings& found, const Stream& stream) {
    const backend::Probe& probe = found.probe;
    const char* no_runtime = backend::capabilities_of(found.profile).container_engines.empty()
                                 ? "no Apptainer or Singularity on the login node"
                                 : "no Apptainer, Singularity, Podman or Docker";
    const Cell version = probe.slurm_version ? found_or(*probe.slurm_version, "not found")
                                             : Cell{found.profile.is_on_google()
                                                        ? "not used; each job gets a VM in " + found.profile.region
                                                        : "not used; jobs run on the host itself"};
    return format_table(
        {{}, {}},
        {{{"Slurm", Style::dim}, version},
         {{"conda", Style::dim}, found_or(probe.conda, "none; `jsub init --micromamba FILE_OR_URL` installs one")},
         {{"Containers", Style::dim}, found_or(probe.container_runtime, no_runtime)},
         {{"User folder", Style::dim}, {found.profile.user_folder()}}},
        stream);
}

}  // namespace

std::string format_profiles(const std::vector<config::Profile>& profiles, const std::string& default_name,
                            const Stream& stream) {
    Strings sections;
    for (const config::Profile& profile : profiles) {
        std::vector<Row> rows;
        for (const auto& [key, values] : config::given_settings(profile)) {
            for (const std::string& value : values) rows.push_back({{"  " + key, Style::dim}, {value}});
        }
        const std::string title =
            profile.name.empty() ? "No cluster yet; `jsub init HOST` adds one." : printable(profile.name);
        const bool is_default = !profile.name.empty() && profile.name == default_name;
        sections.push_back(fmt::format("{}{}\n{}", stream.styled(Style::bold, title), is_default ? " (default)" : "",
                                       format_table({{}, {}}, rows, stream)));
    }
    return join(sections, "\n");
}

std::string format_findings(const ops::Findings& found, const Stream& stream) {
    const std::string text =
        fmt::format("Cluster {} is saved{}.\n\n{}", stream.styled(Style::bold, printable(found.profile.name)),
                    found.is_default ? " as your default" : "", tools_table(found, stream));
    std::vector<Row> rows;
    for (const slurm::Partition& partition : found.probe.partitions) {
        rows.push_back({{partition.name},
                        {std::to_string(partition.nodes)},
                        {partition.time_limit},
                        partition.up ? Cell{partition.is_default ? "default" : ""} : Cell{"down", Style::red}});
    }
    return text + (rows.empty()
                       ? ""
                       : '\n' + format_table({{"PARTITION"}, {"NODES", Column::Kind::number}, {"TIME LIMIT"}, {}}, rows,
                                             stream));
}

}  // namespace jsub::cli
