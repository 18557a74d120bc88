#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace jsub::slurm {

/// Amounts by Slurm's names: `cpu`, `mem` (in MiB), `node`, `gres/gpu`, `gres/gpu:a100`.
using Resources = std::map<std::string, std::int64_t>;

inline const std::string any_gpu = "gres/gpu";

/// 0 if it is not there.
std::int64_t amount_of(const Resources& resources, const std::string& name);

/// Reads `512`, `1.50G` or `2T`, in MiB.
std::optional<std::int64_t> parse_memory(std::string_view text);

/// As sbatch takes it: `512M`, `48G`.
std::string format_memory(std::int64_t mebibytes);

/// Reads `cpu=4,mem=8G,gres/gpu=2`.
Resources parse_resources(std::string_view text);

/// GPUs by type, which is empty if the site names none.
using Gpus = std::map<std::string, std::int64_t>;

/// Reads the GPUs in a list such as `gpu:a100:4(S:0-1),gpu:1g.5gb:7(IDX:0,3),shard:8`.
Gpus parse_gpus(std::string_view text);

/// `gres/gpu`, and `gres/gpu:TYPE` for each named type.
Resources resources_of(const Gpus& gpus);

/// "2 a100 GPUs", "8G of memory"
std::string describe_amount(const std::string& name, std::int64_t amount);

}  // namespace jsub::slurm
