#include "jsub/backend/google/machine.hpp"

#include "support.hpp"

namespace jsub::backend::google {
namespace {

Machine machine_for(const std::string& settings) {
    slurm::Options options;
    for (const std::string& setting : words(settings)) options.set(slurm::parse_option(setting));
    return choose_machine(options);
}

}  // namespace

TEST_CASE("CPUs, memory and GPUs choose the smallest machine type") {
    const std::map<std::string, std::string> expected = {
        {"", "e2-standard-2 0 "},
        {"ntasks=3 cpus-per-task=2", "e2-standard-8 0 "},
        {"mem=60G", "e2-highmem-8 0 "},
        {"cpus-per-task=40", "n2-standard-48 0 "},
        {"gres=gpu:1", "n1-standard-4 1 nvidia-tesla-t4"},
        {"gres=gpu:T4:3 mem=20G", "n1-highmem-4 4 nvidia-tesla-t4"},
        {"gpus=v100:1 cpus-per-gpu=16", "n1-standard-16 2 nvidia-tesla-v100"},
        {"gres=gpu:l4:1 cpus-per-task=20", "g2-standard-32 1 "},
        {"gres=gpu:l4:2", "g2-standard-24 2 "},
        {"gres=gpu:a100:4", "a2-highgpu-4g 4 "},
        {"gres=gpu:a100_80gb:1", "a2-ultragpu-1g 1 "},
        {"gres=gpu:h100:1 spot", "a3-highgpu-1g 1 "},
        {"gres=gpu:h100:8", "a3-highgpu-8g 8 "},
        {"machine-type=a2-highgpu-2g", "a2-highgpu-2g 2 "},
        {"machine-type=n1-standard-8", "n1-standard-8 0 "},
        {"machine-type=n1-standard-8 gres=gpu:1", "n1-standard-8 1 nvidia-tesla-t4"},
        {"machine-type=n1-highcpu-8 gres=gpu:p100:1", "n1-highcpu-8 1 nvidia-tesla-p100"},
        {"machine-type=c3-standard-8", "c3-standard-8 0 "}};
    for (const auto& [settings, found] : expected) {
        const Machine machine = machine_for(settings);
        CHECK(settings + ": " + machine.type + ' ' + std::to_string(machine.gpus) + ' ' + machine.accelerator ==
              settings + ": " + found);
    }
    CHECK_FALSE(machine_for("spot spot=false").is_spot);
    CHECK(machine_for("disk=200").disk_gib == 200);
}

TEST_CASE("what no machine has is refused") {
    for (const char* settings :
         {"gres=gpu:k80:1", "gres=gpu:t4:8", "mem=9T", "mem=lots", "disk=5G", "gres=gpu:h100:1",
          "machine-type=e2-standard-2 mem=64G", "machine-type=e2-standard-2 gres=gpu:1",
          "machine-type=g2-standard-4 gres=gpu:a100:1", "machine-type=a4-highgpu-8g", "spot=maybe"}) {
        INFO(settings);
        CHECK_THROWS_AS(machine_for(settings), Error);
    }
}

}  // namespace jsub::backend::google
