#pragma once

#include <filesystem>

namespace jsub {

/// The path of the running program.
std::filesystem::path own_executable();

}  // namespace jsub
