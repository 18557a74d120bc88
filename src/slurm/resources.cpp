#include "jsub/slurm/resources.hpp"

#include <fmt/format.h>

#include "jsub/util/display.hpp"
#include "jsub/util/text.hpp"

namespace jsub::slurm {
namespace {

// The parentheses hold sockets or indexes, with commas and colons of their own.
std::string without_parentheses(std::string_view text) {
    std::string kept;
    bool is_inside = false;
    for (const char c : text) {
        if (!is_inside && c != '(') kept += c;
        is_inside = c == '(' || (is_inside && c != ')');
    }
    return kept;
}

}  // namespace

std::int64_t amount_of(const Resources& resources, const std::string& name) {
    const auto found = resources.find(name);
    return found != resources.end() ? found->second : 0;
}

std::optional<std::int64_t> parse_memory(std::string_view text) {
    const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
    const auto halves = split(text.substr(0, end), '.', 2);
    const auto whole = parse_number<std::uint32_t>(halves.front());
    const size_t power = end == text.size() ? 1 : std::string_view("kmgt").find(to_lower(text.substr(end)).front());
    if (!whole || power == std::string_view::npos) return std::nullopt;

    const std::string hundredths = halves.size() == 2 ? (std::string(halves.back()) + "00").substr(0, 2) : "0";
    const std::int64_t scaled = std::int64_t{*whole} * 100 + parse_number(hundredths).value_or(0);
    return (power == 0 ? scaled >> 10 : scaled << (10 * (power - 1))) / 100;
}

std::string format_memory(std::int64_t mebibytes) {
    return mebibytes > 0 && mebibytes % 1024 == 0 ? fmt::format("{}G", mebibytes / 1024)
                                                  : fmt::format("{}M", mebibytes);
}

Resources parse_resources(std::string_view text) {
    Resources resources;
    for (const std::string_view item : split(text, ',')) {
        const auto halves = split(item, '=', 2);
        const auto amount = halves.front() == "mem" ? parse_memory(halves.back()) : parse_number(halves.back());
        if (halves.size() == 2 && amount) resources[std::string(halves.front())] = *amount;
    }
    return resources;
}

Gpus parse_gpus(std::string_view text) {
    Gpus gpus;
    const std::string list = replace_all(without_parentheses(text), "=", ":");
    for (std::string_view item : split(list, ',')) {
        if (item.starts_with("gres:") || item.starts_with("gres/")) item.remove_prefix(5);
        auto parts = split(item, ':');
        if (parts.front() != "gpu") continue;
        std::erase(parts, "no_consume");
        const auto count = parse_number<std::uint32_t>(parts.back());
        const bool has_type = parts.size() > (count ? 2 : 1);
        gpus[has_type ? std::string(parts[1]) : ""] += count.value_or(1);
    }
    return gpus;
}

Resources resources_of(const Gpus& gpus) {
    Resources resources;
    for (const auto& [type, count] : gpus) {
        resources[any_gpu] += count;
        if (!type.empty()) resources[any_gpu + ':' + type] = count;
    }
    return resources;
}

std::string describe_amount(const std::string& name, std::int64_t amount) {
    if (name == "mem") return format_memory(amount) + " of memory";
    if (name == "cpu") return count_of(amount, "CPU");
    if (name == "node") return count_of(amount, "node");
    if (name == any_gpu) return count_of(amount, "GPU");
    if (name.starts_with(any_gpu + ':')) return count_of(amount, name.substr(any_gpu.size() + 1) + " GPU");
    return fmt::format("{} {}", amount, name);
}

}  // namespace jsub::slurm
