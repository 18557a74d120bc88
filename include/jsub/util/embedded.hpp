#pragma once

#include <string_view>

namespace jsub {

/// The text of a file under `templates/`, by its path there.
std::string_view embedded(std::string_view name);

}  // namespace jsub
