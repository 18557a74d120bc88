#include "jsub/script/launcher.hpp"

#include <fmt/format.h>

namespace jsub::script {
namespace {

// The least of a count or a range such as `2-4`.
std::int64_t count_option(const slurm::Options& options, std::string_view name, std::int64_t otherwise) {
    const std::string value = options.value(name).value_or("");
    return parse_number(split(value, '-').front()).value_or(otherwise);
}

bool may_share_a_node(const slurm::Options& options) {
    if (options.has("ntasks-per-node")) return count_option(options, "ntasks-per-node", 1) > 1;
    return count_option(options, "ntasks", 1) > count_option(options, "nodes", 1) || options.has("ntasks-per-gpu");
}

}  // namespace

bool runs_program(std::string_view text, std::string_view program) {
    std::string lines(text);
    std::ranges::replace_if(
        lines, [](char c) { return is_among(c, std::string_view(";|&(")); }, '\n');
    static const Strings leading_words = {"do", "then", "else", "time", "exec", "env", "{", "!", "python", "python3"};
    return std::ranges::any_of(records(lines), [&](std::string_view line) {
        const Strings all = words(line);
        const auto first = std::ranges::find_if(all, [](const std::string& word) {
            return !is_among(word, leading_words) && !word.starts_with('-') && !contains(word, "=");
        });
        return first != all.end() && split(*first, '/').back() == program;
    });
}

bool requests_gpus(const slurm::Options& options) {
    for (const slurm::Option& option : options.in_force()) {
        const std::string value = option.value.value_or("");
        if (option.name.starts_with("gpus") && value != "0" && !value.ends_with(":0")) return true;
        if (option.name != "gres" && option.name != "tres-per-task") continue;
        for (const std::string_view resource : split(value, ',')) {
            const bool is_gpu =
                contains(resource, "gpu") || resource.starts_with("shard") || resource.starts_with("mps");
            if (is_gpu && !resource.ends_with(":0") && !resource.ends_with("=0")) return true;
        }
    }
    return false;
}

void plan_launcher(JobPlan& plan) {
    using enum jobfile::Launcher;
    const std::string text = join(plan.spec.entrypoint, "\n");
    // An srun inside jsub's own would wait for ever for resources.
    const bool has_own_srun = !plan.spec.launcher && runs_program(text, "srun");
    plan.launcher = plan.spec.launcher.value_or(has_own_srun ? none : srun);
    if (has_own_srun)
        plan.notes.emplace_back("The entrypoint calls srun itself, so it runs once, as with `launcher: none`.");
    if (plan.launcher != srun) return;

    for (const char* program : {"torchrun", "torch.distributed.run", "torch.distributed.launch", "deepspeed"}) {
        if (!runs_program(text, program) || !may_share_a_node(plan.options)) continue;
        plan.notes.push_back(
            fmt::format("{} will start several times on a node, once for each task. You probably want `launcher: node` "
                        "under `job:`.",
                        program));
    }
    for (const char* program : {"mpirun", "mpiexec"}) {
        if (!runs_program(text, program)) continue;
        plan.notes.push_back(
            fmt::format("{} will start once for each task. You probably want `launcher: none` under `job:`.", program));
    }
}

}  // namespace jsub::script
