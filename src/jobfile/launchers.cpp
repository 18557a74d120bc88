#include "jsub/jobfile/launchers.hpp"

#include "jsub/jobfile/shell_outline.hpp"

namespace jsub::jobfile {

std::string find_own_launcher(std::string_view text) {
    for (const Strings& programs : {job_wide_launchers, node_launchers}) {
        for (const std::string& program : programs) {
            if (runs_program(text, program)) return program;
        }
    }
    return "";
}

}  // namespace jsub::jobfile
