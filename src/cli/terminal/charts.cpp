#include "jsub/cli/terminal/charts.hpp"

#include <array>
#include <cmath>

namespace jsub::cli {

std::string format_bar(double part, double whole, size_t width) {
    const double share = whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0;
    const size_t filled = std::clamp<size_t>(std::lround(share * static_cast<double>(width)), share > 0.005 ? 1 : 0,
                                             share < 0.995 ? width - 1 : width);
    std::string bar;
    for (size_t cell = 0; cell < width; ++cell) bar += cell < filled ? "█" : "░";
    return bar;
}

std::string format_sparkline(const job::Series& series, double top, size_t width) {
    constexpr std::array levels = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    width = std::min(width, series.size());
    for (const job::Point& point : series) top = std::max(top, point.value);
    std::string line;
    for (size_t cell = 0; cell < width; ++cell) {
        const double length = series.back().time / static_cast<double>(width);
        const double from = length * static_cast<double>(cell);
        double sum = 0;
        double since = 0;
        for (const job::Point& point : series) {
            sum += point.value * std::max(std::min(point.time, from + length) - std::max(since, from), 0.0);
            since = point.time;
        }
        line += levels.at(top > 0 ? std::lround(std::min(sum / length / top, 1.0) * (levels.size() - 1)) : 0);
    }
    return line;
}

}  // namespace jsub::cli
