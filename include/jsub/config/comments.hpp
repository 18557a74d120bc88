#pragma once

#include <string>

namespace jsub::config {

/// `after` with the comments of `before`, each at the key or list item that it had. Both are YAML.
/// A comment whose key has gone stays as a line of its own, before the next key.
std::string with_comments_of(const std::string& before, const std::string& after);

}  // namespace jsub::config
