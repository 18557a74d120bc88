#include "jsub/slurm/srun.hpp"

#include <fmt/format.h>

namespace jsub::slurm {

Strings srun_options_for_build(const Options& options, bool needs_gpu) {
    Strings words = {"--job-name=jsub-build", "--nodes=1", "--ntasks=1", "--time=2:00:00", "--time-min=10"};
    // A GPU partition may take no job without a GPU.
    for (const char* name : {"clusters", "account", "partition", "qos", "reservation", "constraint", "gres", "mem",
                             "mem-per-cpu", "cpus-per-task"}) {
        if (const auto value = options.value(name)) words.push_back(fmt::format("--{}={}", name, *value));
    }
    if (needs_gpu && !options.has("gres")) words.emplace_back("--gpus=1");
    return words;
}

Strings srun_options_for_script(const Options& options) {
    static const Strings only_for_batches = {"requeue",      "no-requeue",     "export", "export-file",
                                             "get-user-env", "wait-all-nodes", "batch",  "kill-on-invalid-dep",
                                             "ignore-pbs",   "nodes",          "ntasks", "ntasks-per-node"};
    Strings flags = {"--nodes=1", "--ntasks=1"};
    for (const Option& option : options.in_force()) {
        if (!is_among(option.name, only_for_batches))
            flags.push_back("--" + option.name + (option.value ? '=' + *option.value : ""));
    }
    return flags;
}

}  // namespace jsub::slurm
