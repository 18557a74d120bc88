#pragma once

#include <string>

namespace jsub::jobfile {

/// The job file with one more conda or pip package, or with that package's entry replaced. All else stays as typed.
/// Throws a usage Error if the file has a fault, or is laid out in a way that cannot be kept.
std::string add_dependency(const std::string& text, const std::string& file_name, const std::string& package,
                           bool with_pip);

}  // namespace jsub::jobfile
